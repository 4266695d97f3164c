"""Loopwright as a user gets it: outside this checkout, with only its declared dependencies."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.project import FIX_PYTHON, Project, Typed
from uv import find_uv_bin

ROOT = Path(__file__).parents[1]


def uv(*args):
    done = subprocess.run([find_uv_bin(), *args], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def wheel(source):
    uv("build", "--wheel", "--no-build-isolation", "--python", sys.executable, source.path)
    return next(source.path.glob("dist/*.whl"))


def git_url(source):
    return f"git+{source.path.as_uri()}"


@pytest.mark.parametrize("package", [wheel, git_url])
def test_demo_and_fix_run_when_installed_from(user, project, package):
    source, venv = Project(user, user.root / "source"), user.root / "installed"
    shutil.copytree(ROOT / "src", source.path / "src")
    source.write(
        {name: (ROOT / name).read_bytes() for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore")}
    )
    source.git("init", "-q")
    source.commit()
    uv("venv", "--python", sys.executable, venv)
    uv("pip", "install", "--python", venv, "--constraint", ROOT / "constraints.txt", package(source))
    shutil.rmtree(source.path)

    def typed(*args, **env):
        command = [venv / "bin/loopwright", *args]
        done = subprocess.run(command, cwd=project.path, env=user.env | env, capture_output=True, text=True)
        return Typed(done.returncode, done.stdout, done.stderr)

    assert typed("demo", "--json", TMPDIR=str(user.spy))["outcome"] == "verified"
    assert typed(*project.fix_args(FIX_PYTHON))["outcome"] == "verified"

    (user.bin / "claude").unlink()
    (user.bin / "git").symlink_to(shutil.which("git"))
    without_agent = typed("fix", "--json", PATH=str(user.bin))
    assert (without_agent.code, without_agent["outcome"]) == (5, "error")
    assert "Claude Code is not installed" in without_agent["reason"] and "`claude` extra" in without_agent["reason"]
