from support.history import as_user, change

from loopwright.deliver.merge import merge_leaving_conflicts
from loopwright.workspace.repo import Repo


def test_a_file_that_both_sides_add_conflicts_and_leaves_the_checkout_alone(project):
    ours, theirs = (change(project, {"new.txt": text}) for text in ("ours\n", "theirs\n"))

    with as_user(project):
        merged = merge_leaving_conflicts(Repo(project.path), ours["base"], ours["tree"], theirs["tree"])

    assert merged == (ours["tree"], ["new.txt"]) and not project.git("status", "--porcelain")
