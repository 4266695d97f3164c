"""The durable record of runs, calls and money."""
