"""Start, confine, watch and end a process tree."""
