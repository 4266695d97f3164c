import re
import shlex

import click
import pytest

from loopwright.cli import cli


def visible(command, path=()):
    yield path
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            if not (inner := command.get_command(context, name)).hidden:
                yield from visible(inner, (*path, name))


def parse(words):
    """The commands that these words lead through. Nothing is run."""
    command, context, path = cli, None, []
    while isinstance(command, click.Group):
        context = click.Context(command, context)
        name, command, words = command.resolve_command(context, words)
        path.append(name)
    command.make_context(path[-1], words, context)
    return tuple(path)


@pytest.mark.parametrize("path", list(visible(cli)), ids=lambda path: " ".join(("loopwright", *path)))
def test_help_shows_an_example_that_parses(path, capsys):
    cli.main([*path, "--help"], standalone_mode=False, terminal_width=500, max_content_width=500)
    examples = re.findall(r"Example: (.*)", capsys.readouterr().out)
    assert examples
    for example in examples:
        words = shlex.split(example)
        start = max(place for place, word in enumerate(words) if word == "loopwright")  # it may follow a pipe
        assert parse(words[start + 1 :])[: len(path)] == path
