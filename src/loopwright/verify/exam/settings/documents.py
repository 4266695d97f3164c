"""Read files of settings by key, and put single keys back."""

import configparser
import json
import re
import tomllib
from collections.abc import Iterator, Mapping
from typing import Any

import tomlkit
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from loopwright.core.loop_outline import YAML_FAULTS

Key = tuple[str, ...]
JSON_EXTRAS = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
LAST_COMMA = re.compile(r'("(?:\\.|[^"\\])*")|,(?=\s*[}\]])')
SECTION = re.compile(r"^(?=\[)", re.MULTILINE)


def format_of(path: str) -> str:
    if path.endswith((".toml", ".cargo/config")):
        return "toml"
    if path.endswith((".ini", ".cfg", ".flake8", "pylintrc", ".coveragerc")):
        return "ini"
    if path.endswith((".json", ".jsonc")):
        return "json"
    return "yaml" if path.endswith((".yml", ".yaml", "rc")) else ""


def values(path: str, text: str) -> dict[Key, Any]:
    """Every value by its whole key. Raises ValueError for a file that does not parse."""
    try:
        document = _load(format_of(path), text.lstrip("\ufeff")) if text.strip() else {}
        return dict(_flat(document, ()))
    except (configparser.Error, YAMLError, *YAML_FAULTS) as error:  # or it is no mapping
        raise ValueError(path) from error


def _load(form: str, text: str) -> Any:
    if form == "toml":
        return tomllib.loads(text)
    if form == "json":
        return json.loads(LAST_COMMA.sub(r"\1", JSON_EXTRAS.sub(r"\1", text)))
    if form == "yaml":
        return YAML(typ="safe").load(text) or {}
    parser = configparser.ConfigParser(interpolation=None, default_section="", allow_no_value=True)
    parser.read_string(text)
    return {name: dict(parser[name]) for name in parser.sections()}


def _flat(table: Mapping[Any, Any], above: Key) -> Iterator[tuple[Key, Any]]:
    for name, value in table.items():
        if isinstance(value, Mapping) and value:
            yield from _flat(value, (*above, str(name)))
        else:
            yield (*above, str(name)), value


def restored(path: str, old: str, new: str, keys: list[Key]) -> str | None:
    """The new text with the old values of these keys. None where only the old file will do."""
    form, before, after = format_of(path), values(path, old), values(path, new)
    if form == "yaml" or all(before.get(key) == after.get(key) or key in keys for key in before | after):
        return None
    if form == "ini":
        return _with_sections(old, new, {key[0] for key in keys})
    document = tomlkit.loads(new.lstrip("\ufeff")) if form == "toml" else _load(form, new.lstrip("\ufeff"))
    for key in sorted(keys, key=lambda key: key in before):
        _put(document, key, before.get(key))
    if form == "toml":
        return tomlkit.dumps(document)
    indent = re.search(r'\n([ \t]+)"', new)
    text = json.dumps(document, indent=indent[1] if indent else None, ensure_ascii=False) + "\n" * new.endswith("\n")
    return text.replace("\n", "\r\n") if "\r\n" in new else text


def _put(table: Any, key: Key, value: Any) -> None:
    name, rest = key[0], key[1:]
    if rest:
        if not isinstance(table.get(name), Mapping):
            table[name] = {}
        _put(table[name], rest, value)
        if not table[name]:
            del table[name]
    elif value is None:
        table.pop(name, None)
    else:
        table[name] = value


def _with_sections(old: str, new: str, names: set[str]) -> str:
    before, after = ({part[1:].partition("]")[0]: part for part in SECTION.split(text)} for text in (old, new))
    kept = (before.get(name, "") if name in names else after.get(name, "") for name in after | before)
    return "".join(part if part.endswith("\n") else f"{part}\n" for part in kept if part)
