"""Programs that an agent runs on each tool call. Standard library only, so that they start fast."""
