from numpy import ndarray

def learn_background(
    picture: ndarray,
    seen_s: ndarray,
    stayed_s: ndarray,
    frame: ndarray,
    change: ndarray,
    held: ndarray,
    step_s: float,
    longest_s: float,
    alike: int,
    follow: int,
    creep: int,
    mend: int,
) -> None: ...
