"""Loops that stand: one pass of discovery and work, and what is remembered for the next."""
