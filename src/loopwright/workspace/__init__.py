"""Git, the pool of worktrees, and what it takes to run things in them."""
