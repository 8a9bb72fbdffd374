"""YAML, JSON and TOML as trees of text: a value stays as it was typed, so `no`, `1.10` and `010` survive."""

import json
import re
import tomllib
from collections.abc import Callable, Iterator
from enum import Enum
from typing import Any, TypeAlias

import yaml

from notifier.core.errors import FileError
from notifier.core.files import MOST_DEPTH

Tree: TypeAlias = "str | list[Tree] | dict[str, Tree]"

# Given a key that comes twice, and the error for that. If it does not raise, both values are kept.
OnRepeat = Callable[[str, FileError], None]

# How much text aliases may add to one file, in characters.
MOST_ALIASED = 5_000_000
# A file's size says little about the memory that it takes. Within these, usual cards fit into a gigabyte.
MOST_VALUES = 3_000_000
MOST_ENTRIES = 300_000

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
# A `key: value` line in which nothing has a meaning to YAML.
_PLAIN_PAIR = re.compile(r"(\w[\w-]{0,100}): +(\w[\w .,;()/?!'+-]*)")
_LONGEST_PLAIN_YAML = 2000
_DEEP_TOML_KEY = re.compile(rf"^[\[\s]*(?:[\w\"' -]++\.){{{MOST_DEPTH}}}", re.MULTILINE)


def from_json(text: str, name: str, first_line: int = 1, on_repeat: OnRepeat | None = None) -> Tree:
    """Reads JSON that starts at `first_line` of its file. Raises FileError, also for a repeated key."""

    def pairs(items: list[tuple[str, Any]]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for key, value in items:
            if key in found:
                error = FileError(f'{name} has the key "{key}" twice in one object.', "Remove one.")
                value = _both(key, found[key], value, error=error, on_repeat=on_repeat)
            found[key] = value
        return found

    # Counted first, since parsing cannot be stopped halfway. A comma follows nearly every value.
    if text.count(",") > MOST_VALUES:
        raise _too_large(name, f"{MOST_VALUES:,} values")
    if first_line > MOST_ENTRIES:
        raise _too_large(name, f"{MOST_ENTRIES:,} lines of JSON")
    try:
        loaded = json.loads(
            text, parse_float=str, parse_int=str, parse_constant=lambda _: "", object_pairs_hook=pairs
        )
    except json.JSONDecodeError as error:
        raise FileError(
            f"{name}, line {error.lineno + first_line - 1}, is not valid JSON: {error.msg}.",
            "Look for a comment, or a comma too many or too few.",
        ) from None
    except RecursionError:
        raise _too_deep(name) from None
    return as_tree(loaded, name)


def from_toml(text: str, name: str) -> Tree:
    """Reads TOML. Raises FileError."""
    if _DEEP_TOML_KEY.search(text):
        raise _too_deep(name)
    try:
        return as_tree(tomllib.loads(text, parse_float=str), name)
    except ValueError as error:
        raise FileError(f"{name} is not valid TOML: {error}.", "Correct it.") from None
    except RecursionError:
        raise _too_deep(name) from None


def from_yaml(text: str, name: str, on_repeat: OnRepeat | None = None) -> list[Tree]:
    """Reads every document in the text. Raises FileError, also for a repeated key."""
    if pairs := _plain_pairs(text):
        return [pairs]
    try:
        return list(_YamlParser(text, name, on_repeat).documents())
    except yaml.MarkedYAMLError as error:
        if "nesting depth" in str(error.problem):
            raise _too_deep(name) from None
        line = 1
        if error.problem_mark:
            line += error.problem_mark.line
        advice = 'Use plain spaces, not tabs or no-break spaces, and put quotes around text that holds ": ".'
        raise FileError(f"{name}, line {line}, is not valid YAML: {error.problem}.", advice) from None
    except yaml.YAMLError:
        raise FileError(f"{name} holds control characters, which YAML forbids.", "Remove them.") from None


def as_tree(value: Any, name: str, depth: int = 0) -> Tree:
    """Returns any value as a tree of text. Raises FileError if it is nested too deeply, or too large."""
    if type(value) is str:
        return value
    if isinstance(value, Enum):
        return as_tree(value.value, name, depth)
    if isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    if depth > MOST_DEPTH:
        raise _too_deep(name)
    if isinstance(value, dict | list | tuple) and len(value) > MOST_ENTRIES:
        raise _too_large(name, f"{MOST_ENTRIES:,} entries in one list")
    if isinstance(value, dict):
        return {key: as_tree(item, name, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_tree(item, name, depth + 1) for item in value]
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    return str(value)


def _plain_pairs(text: str) -> dict[str, Tree] | None:
    """Returns the pairs of YAML so simple that it needs no parser, like much front matter, or else None."""
    if len(text) > _LONGEST_PLAIN_YAML:
        return None
    pairs: dict[str, Tree] = {}
    for line in filter(None, text.split("\n")):
        pair = _PLAIN_PAIR.fullmatch(line.rstrip(" "))
        if not pair:
            return None
        key, value = pair.groups()
        if key in pairs or "null" in (key, value):
            return None
        pairs[key] = value
    return pairs


def _both(key: str, first: Any, second: Any, *, error: FileError, on_repeat: OnRepeat | None) -> Any:
    """Returns the value for a key that comes twice. Raises `error` if the two cannot both be kept."""
    if on_repeat is None:
        raise error
    # Two tables under one key may be two cards with one id.
    if first != second and dict in (type(first), type(second)):
        raise error
    on_repeat(key, error)
    if first == second:
        return first
    return [*_as_list(first), *_as_list(second)]


def _as_list(value: Any) -> list[Any]:
    if isinstance(value, list):
        return value
    return [value]


def _too_deep(name: str) -> FileError:
    return FileError(f"{name} is nested more than {MOST_DEPTH} levels deep.", "Flatten it.")


def _too_large(name: str, limit: str) -> FileError:
    return FileError(
        f"{name} has more than {limit}, which would take too much memory.",
        "Leave out what is not needed, or split it into several files.",
    )


class _YamlParser:
    """Builds from the parser's events, so that limits apply before the work is done."""

    def __init__(self, text: str, name: str, on_repeat: OnRepeat | None) -> None:
        self._events = yaml.parse(text, _LOADER)
        self._name = name
        self._on_repeat = on_repeat
        self._anchors: dict[str, tuple[Tree, int]] = {}
        self._size = self._aliased = self._values = 0

    def documents(self) -> Iterator[Tree]:
        for event in self._events:
            if isinstance(event, yaml.NodeEvent):
                yield as_tree(self._node(event, 0), self._name)

    def _node(self, event: Any, depth: int) -> Tree:
        if depth > MOST_DEPTH:
            raise _too_deep(self._name)
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event)
        self._values += 1
        # Keys are nodes too.
        if self._values > 2 * MOST_VALUES:
            raise _too_large(self._name, f"{MOST_VALUES:,} values")
        start = self._size
        self._size += 8  # so that aliases of empty values count towards the limit too
        tree: Tree
        if isinstance(event, yaml.ScalarEvent):
            tree = event.value
            if tree in ("~", "null") and not event.style:
                tree = ""
            self._size += len(tree)
        elif isinstance(event, yaml.SequenceStartEvent):
            tree = [self._node(child, depth + 1) for child in self._children()]
        else:
            tree = self._mapping(depth)
        if event.anchor:
            self._anchors[event.anchor] = (tree, self._size - start)
        return tree

    def _children(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _mapping(self, depth: int) -> dict[str, Tree]:
        own: dict[str, Tree] = {}
        merged: dict[str, Tree] = {}
        for event in self._children():
            key = self._node(event, depth + 1)
            value = self._node(next(self._events), depth + 1)
            if not isinstance(key, str):
                raise self._refusal(event, "a key must be plain text", "Quote a value that starts with {.")
            if key == "<<":  # YAML's merge key, under which the earlier mapping wins
                for other in _as_list(value):
                    if isinstance(other, dict):
                        merged = other | merged
            elif key in own:
                error = self._refusal(event, f'the key "{key}" appears twice', "Remove one.")
                own[key] = _both(key, own[key], value, error=error, on_repeat=self._on_repeat)
            else:
                own[key] = value
        return merged | own

    def _alias(self, event: yaml.AliasEvent) -> Tree:
        if event.anchor not in self._anchors:
            raise self._refusal(event, f"*{event.anchor} names no earlier anchor", "Quote such text.")
        tree, size = self._anchors[event.anchor]
        self._size += size
        self._aliased += size
        if self._aliased > MOST_ALIASED:
            raise self._refusal(event, f"aliases expand to over {MOST_ALIASED // 10**6} MB", "Use fewer.")
        return tree

    def _refusal(self, event: Any, why: str, fix: str) -> FileError:
        return FileError(f"{self._name}, line {event.start_mark.line + 1}: {why}.", fix)
