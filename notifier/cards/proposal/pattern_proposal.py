"""Proposes `include` and `exclude` from where the cards' files lie and what they are called."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import takewhile
from posixpath import basename, commonpath, dirname

from notifier.cards.formats import nested_records
from notifier.cards.formats.format_types import File, suffix_of
from notifier.cards.mapping.file_selection import FileSelection
from notifier.cards.proposal.record_sets import RecordSet, like_its_siblings, top_folder
from notifier.cards.proposal.surveyed_records import FOLDER, FOLDER_NAME, STEM, Reader, Surveyed

# A form's status offers a choice, and its name says what it is or has a blank for the number.
_A_CHOICE = re.compile(r".*\|.*|<.*>|\{.*|\[[^\]]*[/,][^\]]*\]")
_A_FORM = re.compile(r"[0nx]*[-_]?(?:(?P<kind>[^\W\d_]+)[-_])?templates?", re.IGNORECASE)
_A_BLANK = re.compile(r"(?<![a-z])(?:n{4}|x{4})(?![a-z])", re.IGNORECASE)
_MOST_TOP_FOLDERS = 6
_FEWEST_FOR_A_PATTERN, _MOST_NAMED = 3, 10


def patterns(found: RecordSet, files: Sequence[File], reader: Reader) -> tuple[list[str], list[str]]:
    """Returns the `include` and `exclude` that take a set's files, and those that are likely to join them."""
    cards = [record for record in found.records if not _is_no_card(record, found)] or found.records
    paths = sorted({card.path for card in cards})
    include = list(dict.fromkeys(_include(paths, has_a_file_each=found.has_a_file_each)))
    if not found.has_a_file_each:
        return include, []
    selection, known = FileSelection(include), set(paths)
    keys = {key for card in cards for key in card.shape}
    others = [file for file in files if file.path not in known and selection.takes(file.path)]
    strays = [file.path for file in others if _is_a_stray(file, found, reader=reader, keys=keys)]
    sections = [path for path in strays if basename(path).startswith("_index.")]
    exclude = [_literal(path) for path in strays if path not in sections]
    if sections:
        exclude.append("_index.*")
    return include, exclude


def _is_no_card(record: Surveyed, found: RecordSet) -> bool:
    """Returns whether a file of the cards' shape is a form to fill in, or a page about the others."""
    if not found.has_a_file_each:
        return False
    return _is_a_form(record, found) or _is_about_its_folder(record, found)


def _is_a_form(record: Surveyed, found: RecordSet) -> bool:
    if _A_CHOICE.fullmatch(record.text("status")):
        return True
    if found.is_numbered and _A_BLANK.search(record.path):
        return True
    for name in (record.text(STEM), record.text(FOLDER_NAME)):
        form = _A_FORM.fullmatch(name)
        if not form:
            continue
        # Among cards that are not numbered, "email-template" may well be one.
        if found.is_numbered or not form["kind"]:
            return True
    return False


def _is_about_its_folder(record: Surveyed, found: RecordSet) -> bool:
    stem, folder = record.text(STEM), record.text(FOLDER)
    if stem == "_index":
        return True
    if stem.lower() != "index" and not _is_a_notice(record, found):
        return False
    # Alone in its folder, such a page is the folder's card.
    return any(dirname(other) == folder and other != record.path for other in found.paths)


def _is_a_notice(record: Surveyed, found: RecordSet) -> bool:
    """Returns whether a page is plain prose named in capitals, as LICENSE.md is, and unlike the cards."""
    if record.shape or not re.fullmatch(r"[A-Z_]+", record.text(STEM)):
        return False
    return not record.text(FOLDER) or any(card.shape for card in found.records)


def _is_a_stray(file: File, found: RecordSet, *, reader: Reader, keys: Collection[str]) -> bool:
    """Returns whether a file that the patterns take as well is plainly no card. A broken one may be."""
    records = reader.records(file, found.way)
    if not records:
        return basename(file.path).startswith("_index.")
    if _is_no_card(records[0], found):
        return True
    if file.suffix not in nested_records.SUFFIXES:
        return False
    shape = records[0].shape
    has_other_keys = len(shape.intersection(keys)) < len(shape) / 2
    return len(records) > 1 or has_other_keys


def _include(paths: Sequence[str], *, has_a_file_each: bool) -> Iterator[str]:
    by_top: defaultdict[str, list[str]] = defaultdict(list)
    for path in paths:
        by_top[like_its_siblings(_escape(top_folder(path)))].append(path)
    if len(by_top) > _MOST_TOP_FOLDERS:
        yield from (f"/*/**/{name}" for name in _names(paths))
        return
    for top, its in by_top.items():
        if has_a_file_each or _will_be_joined(its):
            yield from (_folders(top, its) + name for name in _names(its))
        else:
            yield from map(_literal, its)


def _will_be_joined(paths: Sequence[str]) -> bool:
    """Returns whether files of many records are a series, rather than each a list of its own."""
    if len(paths) > _MOST_NAMED:
        return True
    if any(map(_is_a_readme, paths)):
        return False
    if len(paths) > 1 and all(re.search(r"\d", path) for path in paths):
        return True
    return len(paths) >= _FEWEST_FOR_A_PATTERN and "/" in paths[0]


def _folders(top: str, paths: Sequence[str]) -> str:
    """Returns the start of a pattern, for the folders of these paths. All lie in the folders like `top`."""
    if not top:
        return "/"
    below_the_top = [dirname(path).partition("/")[2] for path in paths]
    # The next card may come in a new year's or a new edition's folder.
    shared = commonpath(below_the_top).split("/")
    kept = "/".join(takewhile(lambda name: not name[:1].isdigit(), shared))
    start = f"{top}/"
    if kept:
        start += f"{_escape(kept)}/"
    if any(folder != kept for folder in below_the_top):
        start += "**/"
    return start


def _names(paths: Sequence[str]) -> list[str]:
    """Returns the ends of the patterns, for the names of these files."""
    names = {basename(path) for path in paths}
    if len({name.partition(".")[0] for name in names}) == 1 and len(paths) > 1:
        return sorted(map(_escape, names))
    readmes = {name for name in names if _is_a_readme(name)}
    others = names - readmes
    suffixes = sorted({name[name.rindex(".") :] for name in others if suffix_of(name)})
    return [f"{_common_start(others)}*{suffix}" for suffix in suffixes] + sorted(readmes)


def _common_start(names: Collection[str]) -> str:
    """Returns what comes before every name's number, such as "pep-" in pep-0008.rst."""
    if len(names) < 2:
        return ""
    starts = {_before_the_number(name) for name in names}
    if len(starts) > 1:
        return ""
    start = starts.pop()
    if start is None:
        return ""
    if not start:
        return "[0-9]"
    if re.fullmatch(r"\D{3,}|\D+[-_]", start):
        return _escape(start)
    return ""


def _before_the_number(name: str) -> str | None:
    """Returns what precedes the first digit, or None if there is no digit."""
    digit = re.search(r"\d", name)
    if not digit:
        return None
    return name[: digit.start()]


def _literal(path: str) -> str:
    """Returns the pattern for this one file."""
    if "/" not in path:  # a bare name would match in every folder
        path = f"/{path}"
    return _escape(path)


def _is_a_readme(path: str) -> bool:
    return basename(path).upper().rpartition(".")[0] == "README"


def _escape(text: str) -> str:
    return re.sub(r"([*?\[\]\\]|^[#!])", r"\\\1", text)
