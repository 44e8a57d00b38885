"""The algorithms, in plain Python (`plain`) and as compiled kernels (`native`)."""
