"""Shapes: sets of values that share one representation, in registers and as bits."""
