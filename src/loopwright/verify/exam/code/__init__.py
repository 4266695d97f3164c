"""Compare test code by syntax tree."""
