"""Rules files: how they are loaded, and the built-in ones. This package serves the command line."""

from fewest.puzzles.loader import builtin_names, load
from fewest.puzzles.puzzle import BadInput, Puzzle

__all__ = ["BadInput", "Puzzle", "builtin_names", "load"]
