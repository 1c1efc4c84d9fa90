import os

for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
    os.environ[name] = "1"

import cv2  # noqa: E402

cv2.setNumThreads(1)
