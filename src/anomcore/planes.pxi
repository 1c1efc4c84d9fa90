# The three planes of a clip, each given as a (T, H, W) array. A projection is broadcast along the axis that it
# sums out; passing the volume itself three times makes the planes the slices through each point.

ctypedef const float[:, :, :] Planes


cdef int require_same_shape(Planes xoy, Planes xot, Planes yot) except -1:
    cdef int axis
    for axis in range(3):
        require(xoy.shape[axis] == xot.shape[axis] == yot.shape[axis], "the three planes must have one shape")
    return 0
