"""Learners that interact with an MDP.

Each has a readable NumPy version, and a numba kernel in `kernels/` that gives the same run on the
same random numbers. Importing this package does not import numba.
"""
