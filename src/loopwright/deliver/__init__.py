"""Ways to hand a result to its owner."""
