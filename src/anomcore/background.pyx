"""The empty scene, learnt as frames come."""

include "common.pxi"
include "cells.pxi"


def learn_background(uint8_t[:, ::1] picture not None, float[:, ::1] seen_s not None, float[:, ::1] stayed_s not None,
                     const uint8_t[:, ::1] frame not None, const uint8_t[:, ::1] change not None,
                     const uint8_t[:, ::1] held not None, float step_s, float longest_s, int alike, uint8_t follow,
                     uint8_t creep, uint8_t mend):
    """Move `picture` towards `frame`, cell by cell. The first three arrays are in and out.

    A cell within `alike` grey levels is the background: it moves by up to `follow`, and its `seen_s` grows, as far as
    `longest_s`. Any other that has a `change` moves by up to `creep`, so that it tends to the median. One that
    stands moves by up to `mend` while its `stayed_s` grows, and once that passes `seen_s` it is the background.
    A cell that is `held` by 1 only follows, and one that is held by more does not move at all.
    """
    require_cells(picture, frame)
    cdef Py_ssize_t row, column, x, y, width = frame.shape[1], n_rows = frame.shape[0] // CELL
    cdef Py_ssize_t n_columns = width // CELL
    require(seen_s.shape[0] == stayed_s.shape[0] == change.shape[0] == held.shape[0] == n_rows
            and seen_s.shape[1] == stayed_s.shape[1] == change.shape[1] == held.shape[1] == n_columns,
            "times, change and held must be by cell")
    cdef uint8_t differences[MOST_CELLS]
    cdef uint8_t limits[CELL * MOST_CELLS]
    cdef uint8_t limit, old, new
    cdef uint8_t* learnt
    cdef const uint8_t* shown
    with nogil:
        for row in range(n_rows):
            row_differences(&picture[CELL * row, 0], &frame[CELL * row, 0], width, differences)
            for column in range(n_columns):
                if differences[column] <= alike:
                    seen_s[row, column] = min(seen_s[row, column] + step_s, longest_s)
                    stayed_s[row, column], limit = 0, follow
                elif change[row, column]:
                    stayed_s[row, column], limit = 0, creep
                else:
                    stayed_s[row, column] += step_s
                    limit = 255 if stayed_s[row, column] > seen_s[row, column] else mend
                if held[row, column] > (differences[column] <= alike):
                    limit = 0
                for x in range(CELL):
                    limits[CELL * column + x] = limit
            for y in range(CELL * row, CELL * row + CELL):
                learnt, shown = &picture[y, 0], &frame[y, 0]
                for x in range(width):
                    old, new = learnt[x], shown[x]
                    learnt[x] = (old + min(<uint8_t>(max(old, new) - old), limits[x])
                                 - min(<uint8_t>(old - min(old, new)), limits[x]))
