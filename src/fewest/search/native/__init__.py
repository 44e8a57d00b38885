"""The searches that run as compiled kernels over packed states."""
