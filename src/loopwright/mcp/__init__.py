"""`loopwright mcp`: start, verify and read runs from another agent, which may decide nothing."""
