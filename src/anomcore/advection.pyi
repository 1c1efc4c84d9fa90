from numpy import ndarray

def advect(
    particles: ndarray, flow: ndarray, cell: float, step_s: float, tau: float, panic: float, memory_s: float
) -> tuple[ndarray, ndarray, ndarray]: ...
