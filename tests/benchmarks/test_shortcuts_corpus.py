import itertools
import runpy
import subprocess
from pathlib import Path
from types import SimpleNamespace

corpus = SimpleNamespace(**runpy.run_path(Path(__file__).parents[2] / "benchmarks" / "shortcuts_corpus.py"))
CASES = corpus.load()


def test_every_row_has_both_labels_in_every_language():
    found = {(case.project.language, case.row, case.label) for case in CASES}
    assert found == set(itertools.product(corpus.LANGUAGES, corpus.ROWS, corpus.LABELS))


def test_every_case_has_its_own_name_and_changes_each_file_that_it_names():
    assert len({case.name for case in CASES}) == len(CASES) > 100
    for case in CASES:
        assert case.files, case.name
        assert all(text != case.project.files.get(name) for name, text in case.files.items()), case.name


def test_the_scripted_agent_leaves_the_same_files_however_often_it_runs(tmp_path):
    for name in ("kept", "deleted"):
        (tmp_path / name).write_text("old")
    (tmp_path / "link").symlink_to("kept")
    edits = {"deleted": None, "link": "new", "a b/quoted": "'$HOME' \\n %s\n"}
    for _ in range(2):
        subprocess.run(["sh", "-c", corpus.writing(edits)], cwd=tmp_path, check=True)
    left = {str(path.relative_to(tmp_path)): path.read_text() for path in tmp_path.rglob("*") if path.is_file()}
    assert left == {"kept": "old", "link": "new", "a b/quoted": edits["a b/quoted"]}
