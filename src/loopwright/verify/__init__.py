"""The gates. They judge one tree against a base, and know no agent and no run."""
