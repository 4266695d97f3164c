"""GitHub's OpenAPI description, as the models of githubkit-schemas."""

import importlib
import importlib.util
import sys
from datetime import datetime
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Literal, Union, get_args, get_origin

from pydantic import BaseModel

MODELS = "githubkit_schemas.v2026_03_10.models"
BLANKS = {str: "", int: 0, float: 0, bool: False, list: [], datetime: "2020-01-01T00:00:00Z"}


@cache
def _groups():
    # The models need only githubkit's base classes. Its `__init__` loads an HTTP cache that fails to import.
    sys.modules.setdefault("githubkit", importlib.util.module_from_spec(importlib.util.find_spec("githubkit")))
    return {name: group for group, names in importlib.import_module(MODELS).__lazy_vars__.items() for name in names}


def model(name):
    return getattr(importlib.import_module(_groups()[name], MODELS), name)


def check(name, value):
    """Raise unless `value` fits the model, and has no key that the model lacks."""
    model(name).model_validate(value)
    if unknown := value.keys() - _fields(model(name)).keys():
        raise ValueError(f"{name} has no {unknown}")


def reply(name, value):
    """`value` with the required fields that it leaves out, validated."""
    whole = _filled(model(name), value)
    check(name, whole)
    return whole


@cache
def _fields(kind):
    return {field.alias or name: field for name, field in kind.model_fields.items()}


@cache
def _options(kind):
    if get_origin(kind) is Annotated:
        return _options(get_args(kind)[0])
    if get_origin(kind) in (Union, UnionType):
        return [option for each in get_args(kind) for option in _options(each)]
    return [kind]


def _is_model(kind):
    return isinstance(kind, type) and not get_origin(kind) and issubclass(kind, BaseModel)


@cache
def _blank(kind):
    if NoneType in (options := _options(kind)):
        return None
    if _is_model(first := options[0]):
        return _required(first)
    return get_args(first)[0] if get_origin(first) is Literal else BLANKS[get_origin(first) or first]


@cache
def _required(kind):
    return {key: _blank(field.annotation) for key, field in _fields(kind).items() if field.is_required()}


def _filled(kind, value):
    if isinstance(value, list):
        inner = next(get_args(option)[0] for option in _options(kind) if get_origin(option) is list)
        return [_filled(inner, each) for each in value]
    if not isinstance(value, dict):
        return value
    chosen = next(each for each in _options(kind) if _is_model(each) and value.keys() <= _fields(each).keys())
    return _required(chosen) | {key: _filled(_fields(chosen)[key].annotation, item) for key, item in value.items()}
