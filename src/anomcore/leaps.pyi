from numpy import ndarray

TRAIL_SIZE: int
SCENE_SIZE: int

def follow_ids(
    time_s: ndarray,
    x: ndarray,
    y: ndarray,
    ids: ndarray,
    placeholder: ndarray,
    forget_s: float,
    trails: ndarray,
    scene: ndarray,
) -> ndarray: ...
