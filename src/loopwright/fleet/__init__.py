"""The fleet: workers that take runs and passes from Temporal. It has no loop logic of its own."""
