"""The docs' links and keys are real, and every Python block runs, in a sample project, against a scripted model.

A block whose first line is `# NAME.py` is also that file, for the blocks after it on its page.
"""

import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from support.claude import scripted
from support.project import QUICK_CHECK

from loopwright.cli.fix import fix
from loopwright.core import keys

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^ *```(?:python|py)\b[^\n]*\n(.*?)^ *```", re.S | re.M)
PAGES = {
    str(page.relative_to(ROOT)): [*map(textwrap.dedent, blocks)]
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
    if (blocks := BLOCK.findall(page.read_text()))
}


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run(page, user, project):
    project.commit({".loops/defaults.yaml": f"checks: >-\n  {QUICK_CHECK}\nreviewers: []\n", ".gitignore": ".env\n"})
    project.write({".env": "COLOUR=blue\n"})
    for number, block in enumerate(PAGES[page]):
        named = re.match(r"# (\w+\.py)\n", block)
        script = user.root / (named[1] if named else f"example_{number}.py")
        script.write_text(block)
        with scripted() as model:
            done = subprocess.run(
                [sys.executable, script], cwd=project.path, env=user.env | model.env, capture_output=True, text=True
            )
        assert done.returncode == 0, f"{block}\n{done.stdout}{done.stderr}"
        assert not re.search(r"^outcome (error|failed)", done.stdout, re.M), done.stdout


def test_no_python_block_escapes_by_its_fence():
    for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]:
        rest = BLOCK.sub("", page.read_text())
        assert not re.findall(r"(?im)^ *(?:(?:`{3,}|~{3,}) *py.*|(?:from|import) loopwright\b.*)", rest), page


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    def anchors(page):
        headings = re.findall(r"(?m)^#+ (.*)", re.sub(r"(?ms)^```.*?^```", "", page.read_text()))
        return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}

    pages = sorted(ROOT.glob("docs/*.md"))
    for page in [ROOT / "README.md", *pages]:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists() and (not anchor or anchor in anchors(target)), f"{page.name}: {path}#{anchor}"
    assert [page.name for page in pages if f"(docs/{page.name})" not in (ROOT / "README.md").read_text()] == []


def test_the_table_of_keys_names_each_key_and_only_real_flags():
    tables = (ROOT / "docs/loop-files.md").read_text().partition("## Keys")[2].partition("\n## ")[0]
    named = [key for cell in re.findall(r"(?m)^\| (`.*?) \|", tables) for key in re.findall(r"`(\w+)`", cell)]

    assert sorted(named) == sorted(keys.known())
    assert set(re.findall(r"`(--[\w-]+)`", tables)) <= {flag for option in fix.params for flag in option.opts}


def test_the_examples_of_the_api_pass_strict_typing_and_a_wrong_call_does_not(tmp_path):
    for number, block in enumerate(PAGES["docs/python.md"]):
        (tmp_path / f"example_{number}.py").write_text(block)
    (tmp_path / "wrong.py").write_text(
        "from loopwright import Loop, Project\nLoop(limits={'usd': []})\nProject().fix().wait().met\n"
    )
    command = [sys.executable, "-m", "mypy", "--strict", "--cache-dir", ROOT / ".mypy_cache" / "docs", "."]
    said = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert re.findall(r"^(\S+): error", said, re.M) == ["wrong.py:2", "wrong.py:3"], said
