"""LLVM's side of the compiler: instructions, the place where they go, and machine code."""
