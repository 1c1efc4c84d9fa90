"""Compiled kernels: arrays and numbers in, arrays and numbers out.

Every kernel checks its shapes and indices, then loops without the GIL.
"""
