"""Gate 5: rules on the source code that a change adds."""
