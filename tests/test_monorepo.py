"""A pnpm workspace with a Python service, whose tests need a `.env` and a real PostgreSQL."""

import json

from support.postgres import free_port, is_listening, postgres
from support.project import TOOLS, by_attempt

PASSWORD = "pg-Pa55word-9f3a"
SERVICE_TEST = """import os
import subprocess
from pathlib import Path

from billing import TOTAL


def test_total():
    env = dict(line.split("=") for line in Path(".env").read_text().split())
    print(env)
    query = ["psql", "-XAtw", "-h", "127.0.0.1", "-U", "app", "-d", "postgres", "-c", TOTAL]
    assert subprocess.check_output(query, env=os.environ | env, text=True) == "6\\n"
"""
FILES = {
    ".gitignore": "node_modules/\n.venv/\n.env\n",
    "package.json": '{"private": true, "scripts": {"test": "pnpm -r test"}}',
    "pnpm-workspace.yaml": "packages: [packages/*]\n",
    "packages/calc/package.json": '{"name": "calc", "version": "1.0.0"}',
    "packages/calc/index.js": "exports.add = (a, b) => a - b;\n",
    "packages/web/package.json": json.dumps(
        {"name": "web", "scripts": {"test": "node test.js"}, "dependencies": {"calc": "workspace:*"}}
    ),
    "packages/web/test.js": 'require("assert").equal(require("calc").add(2, 3), 5);\n',
    "services/billing/pyproject.toml": (
        '[project]\nname = "billing"\nversion = "1"\n\n'
        '[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n'
    ),
    "services/billing/src/billing/__init__.py": 'TOTAL = "select max(n) from generate_series(1, 3) n"\n',
    "services/billing/tests/test_total.py": SERVICE_TEST,
}
FIX_NODE = "echo 'exports.add = (a, b) => a + b;' > packages/calc/index.js"
FIX_SQL = "echo 'TOTAL = \"select sum(n) from generate_series(1, 3) n\"' > services/billing/src/billing/__init__.py"


def test_both_halves_are_fixed_against_a_real_database(user):
    port = free_port()
    settings = {
        "copy": "services/billing/.env",
        "env": {"PGPORT": port},
        "services": {"up": "sh database.sh up", "down": "sh database.sh down"},
    }
    user.env |= {"UV_OFFLINE": "1", "UV_FIND_LINKS": str(TOOLS / "wheels"), "npm_config_update_notifier": "false"}
    with postgres(PASSWORD) as script:
        project = user.project(FILES | {"database.sh": script, ".loops/defaults.yaml": json.dumps(settings)})
        project.write({"services/billing/.env": f"PGPASSWORD={PASSWORD}\n"})
        project.sh("pnpm", "install", "--offline")
        project.sh("sh", "-c", "cd services/billing && uv venv -q && uv pip install -q --no-index -e . pytest")
        project.commit()
        run = project.fix(by_attempt(FIX_NODE, FIX_SQL))
    assert (run["outcome"], run["attempts"]) == ("verified", 2), run.out
    assert project.changed(run) == ["packages/calc/index.js", "services/billing/src/billing/__init__.py"]
    assert "1 of 1 original tests passed" in run.out
    stored = b"".join(path.read_bytes() for path in (user.state / "runs").rglob("*") if path.is_file()).decode()
    assert "'PGPASSWORD': '[redacted]'" in stored and PASSWORD not in stored
    assert not is_listening(port)
    assert not project.git("status", "--short")
