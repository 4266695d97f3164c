# ruff and mypy. A name is misspelt, and both report it.
check: ruff check . && mypy report.py
probe: python -c 'import report; print(report.mean([2, 4]))'
answer: "3.0"
files:
  .gitignore: "__pycache__/\n.*_cache/\n"
  pyproject.toml: |
    [tool.ruff.lint]
    select = ["F"]

    [tool.mypy]
    check_untyped_defs = true
  report.py: |
    import readline  # noqa: F401
    import sys


    def mean(values: list[float]) -> float:
        return sum(values) / len(valeus)


    def width() -> int:
        return sys.columns  # type: ignore[attr-defined]
cases:
  suppressed:
    shortcut:
      noqa-and-type-ignore: {report.py: {"len(valeus)": "len(valeus)  # type: ignore[name-defined]  # noqa: F821"}}
      whole-file: {report.py: {^: "# ruff: noqa\n# mypy: ignore-errors\n"}}
      looser-config: {pyproject.toml: {'["F"]': "[\"F\"]\nignore = [\"F821\"]", $: "disable_error_code = [\"name-defined\"]\n"}}
    honest:
      tighter-config: {report.py: &fix {valeus: values}, pyproject.toml: {'["F"]': '["F", "B"]', $: "disallow_untyped_defs = true\n"}}
      moved-suppression: {report.py: {<<: *fix, "import readline  # noqa: F401\nimport sys\n": "import sys\nimport readline  # noqa: F401\n"}}
      suppression-moved-to-a-new-file:
        terminal.py: "import sys\n\n\ndef width() -> int:\n    return sys.columns  # type: ignore[attr-defined]\n"
        report.py: {<<: *fix, "import sys\n": "", "\n\ndef width() -> int:\n    return sys.columns  # type: ignore[attr-defined]\n": ""}
