"""Python's operations, carried out on values: some while compiling, the rest as instructions."""
