"""The built-in puzzles. Each is an ordinary rules file: to add one, add a file."""
