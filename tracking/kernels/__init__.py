"""The Numba kernels that move a match on by a frame. `advance` calls the others."""
