"""The loop itself: `advance`, its phases, agent calls and the rules for stopping."""
