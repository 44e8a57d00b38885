"""What the compiler knows of a value, and arithmetic on it."""
