"""What kernels are built from: the compiler's options, a vector type and small linear solvers."""
