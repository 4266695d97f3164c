"""Loopwright's guards inside a conversation with Claude Code, or with the Claude Agent SDK."""
