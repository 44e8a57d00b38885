"""Packed states: their layout, inferred from examples, and the rules compiled to work on it."""
