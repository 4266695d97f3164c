"""The programs that checks run, by the word that starts them."""

LINTERS = {
    "ruff", "mypy", "pyright", "basedpyright", "flake8", "pylint", "black", "isort", "pycodestyle", "pyflakes", "ty",
    "eslint", "tsc", "vue-tsc", "biome", "prettier", "oxlint", "stylelint", "vet", "gofmt", "golangci-lint",
    "staticcheck", "clippy", "rustfmt", "shellcheck",
}  # fmt: skip
RUNNERS = {
    "pytest", "unittest", "doctest", "nose2", "coverage", "jest", "vitest", "mocha", "ava", "tap", "c8", "nyc",
    "playwright", "bats", "nextest",
}  # fmt: skip
TASK_FILES = {
    "tox": ("tox.ini", "tox.toml", "pyproject.toml"), "nox": ("noxfile.py",), "just": ("justfile", "Justfile"),
    "task": ("Taskfile.yml", "Taskfile.yaml"), "hatch": ("hatch.toml", "pyproject.toml"), "poe": ("pyproject.toml",),
    "pdm": ("pyproject.toml",), "pre-commit": (".pre-commit-config.yaml",), "invoke": ("tasks.py",),
}  # fmt: skip
ALIASES = {"py.test": "pytest", "vue-tsc": "tsc", "basedpyright": "pyright", "react-scripts": "jest"}
PACKAGE_MANAGERS = {"npm", "pnpm", "yarn", "bun", "turbo", "lerna", "nx", "run-s", "run-p", "npm-run-all"}
INTERPRETERS = {"python", "node", "tsx", "ts-node", "deno", "ruby", "perl", "php"}
SHELLS = {"sh", "bash", "zsh", "dash", "source", "."}
LAUNCHERS = {
    "env", "exec", "time", "timeout", "nice", "npx", "bunx", "uv", "uvx", "poetry", "pipenv", "run", "cross-env",
    "if", "then", "else", "elif", "do", "while", "!", "{", "command", "xargs",
}  # fmt: skip
IDLE = {"cd", "echo", "printf", "set", "export", "true", "exit", "fi", "done", "}", "tee", "test", "["}
KNOWN = LINTERS | RUNNERS | TASK_FILES.keys() | ALIASES.keys() | {"cargo", "go"}
