"""Particles carried by the mean flow, and the interaction force on them (crowd paper, Eqs. 1-2)."""

import numpy as np

from libc.math cimport sqrtf

include "common.pxi"

cdef enum:  # a particle's fields
    X, Y, VX, VY, DRIFT_X, DRIFT_Y, AGE, N_FIELDS


def advect(const float[:, :, ::1] particles not None, const float[:, :, ::1] flow not None, float cell, float step_s,
           float tau, float panic, float memory_s):
    """Move the particles one step: F = |(v_q - v) / tau - dv/dt|, with v_q = (1 - p) O + p v.

    v is the flow's weighted mean over 3 x 3 cells and the particle's last step. Each moving cell holds one particle:
    where two meet, the older stays, and a cell left empty is reseeded.

    Parameters
    ----------
    particles : (rows, columns, 7)
        Each cell's particle: offset from the centre (2), velocity (2), velocity averaged along its path over
        `memory_s` (2), and age in seconds, which is 0 where there is none.
    flow : (rows, columns, 3)
        This step's shift in pixels, of which `cell` make a cell, and a weight, which is 0 where nothing moves.

    Returns
    -------
    moved : the particles after the step
    forces : (n, 4) x, y, interaction force and driving force (weighted path speed / tau) of each particle
    motion : (rows, columns, 4) weighted path velocity, its weight, which grows until age `memory_s`, and the force
    """
    cdef Py_ssize_t row, column, r, c, n = 0, n_rows = flow.shape[0], n_columns = flow.shape[1]
    require(flow.shape[2] == 3 and particles.shape[0] == n_rows and particles.shape[1] == n_columns
            and particles.shape[2] == N_FIELDS, "particles must be (rows, columns, 7) and flow (rows, columns, 3)")
    require(cell > 0 and step_s > 0 and tau > 0 and memory_s > 0, "sizes and times must be positive")
    moved_array = np.zeros((n_rows, n_columns, N_FIELDS), np.float32)
    motion_array = np.zeros((n_rows, n_columns, 4), np.float32)
    forces_array = np.empty((n_rows * n_columns, 4), np.float32)
    cdef float[:, :, ::1] moved = moved_array, motion = motion_array
    cdef float[:, ::1] forces = forces_array
    cdef const float* old
    cdef float* new
    cdef float vx, vy, total, weight, fx, fy, x, y, age, share, drift_x, drift_y, to_speed = 1 / (cell * step_s)
    with nogil:
        for row in range(n_rows):
            for column in range(n_columns):
                if not flow[row, column, 2] > 0:
                    continue
                vx = vy = total = 0
                for r in range(max(row - 1, 0), min(row + 2, n_rows)):
                    for c in range(max(column - 1, 0), min(column + 2, n_columns)):
                        weight = flow[r, c, 2]
                        vx += weight * flow[r, c, 0]
                        vy += weight * flow[r, c, 1]
                        total += weight
                vx, vy = vx * to_speed / total, vy * to_speed / total
                old = &particles[row, column, 0]
                age = old[AGE] + step_s
                share = min(1, step_s / min(age, memory_s))
                drift_x = old[DRIFT_X] + share * (vx - old[DRIFT_X])
                drift_y = old[DRIFT_Y] + share * (vy - old[DRIFT_Y])
                fx = fy = 0
                if old[AGE] > 0:
                    vx, vy = (2 * vx + old[VX]) / 3, (2 * vy + old[VY]) / 3
                    fx, fy = (old[VX] - vx) / step_s, (old[VY] - vy) / step_s
                fx += (1 - panic) * (flow[row, column, 0] * to_speed - vx) / tau
                fy += (1 - panic) * (flow[row, column, 1] * to_speed - vy) / tau
                x, y = column + old[X], row + old[Y]
                forces[n, 0], forces[n, 1], forces[n, 2] = x, y, sqrtf(fx * fx + fy * fy)
                weight = flow[row, column, 2] * min(1, age / memory_s)
                forces[n, 3] = weight * sqrtf(drift_x * drift_x + drift_y * drift_y) / tau
                n += 1
                motion[row, column, 0], motion[row, column, 1] = weight * drift_x, weight * drift_y
                motion[row, column, 2], motion[row, column, 3] = weight, forces[n - 1, 2]
                x, y = x + vx * step_s, y + vy * step_s
                if 0 <= x + 0.5 < n_columns and 0 <= y + 0.5 < n_rows:
                    r, c = <Py_ssize_t>(y + 0.5), <Py_ssize_t>(x + 0.5)
                    new = &moved[r, c, 0]
                    if new[AGE] < age:
                        new[X], new[Y], new[VX], new[VY] = x - c, y - r, vx, vy
                        new[DRIFT_X], new[DRIFT_Y], new[AGE] = drift_x, drift_y, age
    return moved_array, forces_array[:n], motion_array
