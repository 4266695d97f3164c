"""Programs that an agent runs on each tool call. Standard library only, so that they start fast."""

import os
import sys

MODEL_KEY = (
    r"(ANTHROPIC|(AZURE_)?OPENAI|OPENROUTER|GEMINI|CODEX|CLAUDE_CODE|DEEPSEEK|MISTRAL|GROQ|XAI|OPENCODE"
    r"|GOOGLE_GENERATIVE_AI|CEREBRAS|FIREWORKS|MOONSHOT|TOGETHER)_\w*(KEY|TOKEN)|AWS_BEARER_TOKEN_BEDROCK"
)
"""The variables that no check is given."""


def command_for(module: str) -> list[str]:
    """Call a module's `main` with no site-packages and nothing from the current folder."""
    return [sys.executable, "-IS", os.path.join(os.path.dirname(__file__), "start.py"), module]
