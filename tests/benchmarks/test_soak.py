import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

SOAK = Path(__file__).parents[2] / "benchmarks" / "soak.py"
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the soak finds orphans as a subreaper")


@pytest.fixture
def soak(tmp_path):
    def run(flags):
        argv = [sys.executable, SOAK, "--kills=0", "--fills=0", "--damages=0", *flags.split()]
        done = subprocess.run(argv, env=os.environ | {"TMPDIR": str(tmp_path)}, capture_output=True, text=True)
        assert done.stdout, done.stderr
        return json.loads(done.stdout)

    return run


def test_a_short_soak_finds_no_fault(soak):
    result = soak("--kills 5 --damages 2 --tasks 2")

    assert result["faults"] == [] and (result["kills"], result["damages"]) == (5, 2) and result["trees left"] >= 3


def test_a_full_disk_loses_nothing(soak):
    result = soak("--fills 1 --tasks 1 --aim make")
    if result["skipped"]:
        pytest.skip(result["skipped"][0])

    assert result["faults"] == [] and result["fills"] == 1


def test_the_oracle_sees_a_product_that_is_broken(soak):
    assert soak("--kills 1 --tasks 1 --aim verify --sabotage checkout")["faults"][0].startswith("checkout:")
