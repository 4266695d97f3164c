"""Split shell text into commands, well enough to see what they run."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

TOKEN = re.compile(r"""(?:'[^']*'|"[^"]*"|\\.|[^\s;&|()<>`'"\\])+|&&|\|\||\d?>&\d|[<>]\(|>>|[;&|()<>`\n]""")
OWN_FOLDER = re.compile(r"""\$\(dirname (-- )?"?\$(0|\{BASH_SOURCE(\[0\])?\})"?\)|\$\{0%/\*\}""")


@dataclass
class Command:
    words: list[str] = field(default_factory=list)
    inputs: list[str] = field(default_factory=list)
    is_observed: bool = False
    """Its output is compared or kept, as that of a program under test is."""


def commands(text: str, own_folder: str = ".") -> Iterator[Command]:
    text = re.sub(r"(?m)(^|\s)#.*", "", text.replace("\\\n", " "))
    text = OWN_FOLDER.sub(lambda _: own_folder, text)
    for name, value in re.findall(r"""(?m)^[^\S\n]*(\w+)=["']?([\w./ -]+)["']?$""", text):
        text = re.sub(rf"\$\{{{name}\}}|\${name}\b", value, text)
    for inner in re.findall(r'"[^"\n]*?\$\(([^()\n]*)\)', text):
        yield from (Command(found.words, found.inputs, True) for found in commands(inner))
    command, tokens = Command(), TOKEN.findall(text)
    for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
        if before == "<":
            command.inputs.append(token.strip("'\""))
        elif before in (">", ">>"):
            command.is_observed |= token != "/dev/null" and not token.endswith(".log")
        elif token in ("&&", "||", "|", ";", "&", "(", ")", "<(", ">(", "`", "\n"):
            command.is_observed |= token == "|" and after not in ("tee", "tail", "head", "cat")
            yield command
            command = Command(is_observed=token == "<(" or (token == "(" and before.endswith("$")))
        elif token not in ("<", ">", ">>"):
            command.words.append(re.sub(r"""'([^']*)'|"([^"]*)\"""", r"\1\2", token))
    yield command
