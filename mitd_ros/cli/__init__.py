"""The `mitd` command, one module a subcommand. Only `run` functions may import NumPy, OpenCV or Numba."""
