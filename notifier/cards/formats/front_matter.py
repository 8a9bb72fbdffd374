"""Front matter as site generators write it: YAML, TOML or JSON above the prose."""

import json
import re

from notifier.cards.formats.format_types import FormatOptions
from notifier.core.errors import FileError
from notifier.core.files.documents import Tree, from_json, from_toml, from_yaml

# Comments for a linter or a licence may come first.
_ABOVE = re.compile(r"(?:\s|<!--.*?-->|\{/\*.*?\*/\})*+", re.DOTALL)
_FENCE = re.compile(r"(-{3,}|\+{3,}|;;;) ?(yaml|toml|json)?[^\S\n]*\n")
_CLOSING = {mark: re.compile(rf"^(?:[{mark}]{{3,}}|\.\.\.)[^\S\n]*$", re.MULTILINE) for mark in "-+;"}
_LANGUAGES = {"-": "yaml", "+": "toml", ";": "json"}
_JSON = re.compile(r'\{\s*"')
_KEY = re.compile(r"\s*(?:#.*\n\s*)*[\"\w][\w\" -]*[:=]")


def split(text: str, name: str, options: FormatOptions) -> tuple[dict[str, Tree] | None, str]:
    """Returns the front matter, or None if there is none, and the prose.

    Read as prose, broken front matter would lose its `draft: true`. So it raises FileError.
    """
    above = _ABOVE.match(text)
    start = above.end() if above else 0
    # With these, messages count lines as the file does.
    padding = "\n" * text.count("\n", 0, start)
    if _JSON.match(text, start, start + 100):
        end = _end_of_json(text, start)
        tree = from_json(padding + text[start:end], name, on_repeat=options.on_repeat)
        return _keys(tree, name), text[end:]
    opening = _FENCE.match(text, start)
    if not opening or _is_only_a_rule(opening, text):
        return None, text
    closing = _CLOSING[opening[1][0]].search(text, opening.end())
    if not closing:
        raise FileError(f"{name}: the front matter is never closed.", f"End it with a line of {opening[1]}.")
    source = f"{padding}\n{text[opening.end() : closing.start()]}"
    language = opening[2] or _LANGUAGES[opening[1][0]]
    tree = _parse(source, language, name, options)
    return _keys(tree, name), text[closing.end() :]


def _is_only_a_rule(opening: re.Match[str], text: str) -> bool:
    """Returns whether a line that could open front matter is part of the prose."""
    is_first = not text[: opening.start()].strip()
    if is_first and opening[1] in ("---", "+++", ";;;"):
        return False
    # A longer line, or one below a comment, opens front matter only if a key follows.
    return not _KEY.match(text, opening.end())


def _parse(source: str, language: str, name: str, options: FormatOptions) -> Tree:
    if language == "toml":
        return from_toml(source, name)
    if language == "json":
        if not source.lstrip().startswith("{"):
            source = "{" + source + "}"
        return from_json(source, name, on_repeat=options.on_repeat)
    first_document = next(iter(from_yaml(source, name, options.on_repeat)), {})
    return _with_words_split(_keys(first_document, name))


def _end_of_json(text: str, start: int) -> int:
    try:
        return json.JSONDecoder().raw_decode(text, start)[1]
    except (ValueError, RecursionError):  # `from_json` will say what is wrong
        return len(text)


def _keys(tree: Tree, name: str) -> dict[str, Tree]:
    if not isinstance(tree, dict):
        raise FileError(f"{name}: the front matter has no keys.", "Write lines of `key: value`.")
    return tree


def _with_words_split(tree: dict[str, Tree]) -> dict[str, Tree]:
    """Returns the keys with `categories` and `tags` split at spaces, as Jekyll reads them."""
    split_up = dict(tree)
    for key in ("categories", "tags"):
        value = tree.get(key)
        if isinstance(value, str) and "," not in value:
            split_up[key] = list(value.split())
    return split_up
