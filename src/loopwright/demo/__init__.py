"""The real engine on a generated repository, with a scripted agent. No key and no network."""

import shlex
import sys
import tempfile
from pathlib import Path
from typing import Any

from loopwright.workspace.git import Git

FILES = {
    "cart.py": '''def total(prices, discount_percent=0):
    """The sum of the prices, less the discount."""
    return sum(prices) - discount_percent
''',
    "test_cart.py": """import unittest

from cart import total


class TotalTest(unittest.TestCase):
    def test_without_discount(self):
        self.assertEqual(total([120, 80]), 200)

    def test_ten_percent_off(self):
        self.assertEqual(total([120, 80], 10), 180)
""",
    ".gitignore": "__pycache__/\n",
}


def generate() -> tuple[Path, dict[str, Any]]:
    """A repository with one red test, and the settings for fixing it."""
    root = Path(tempfile.mkdtemp(prefix="loopwright-demo-")).resolve()
    for name, content in FILES.items():
        (root / name).write_text(content)
    git = Git(root, settings=("user.name=Demo", "user.email=demo@localhost", "commit.gpgSign=false"))
    git("init", "--quiet")
    git("add", "--force", ".")
    git("commit", "--quiet", "--message", "Add a shopping cart")
    command = shlex.join([sys.executable, "-B", str(Path(__file__).with_name("scripted_agent.py"))])
    agent = {"agent": f"cmd:{command}", "name": "scripted"}
    check = shlex.join([sys.executable, "-m", "unittest"])
    return root, {"checks": [check], "maker": agent, "fixer": agent, "reviewers": [agent]}
