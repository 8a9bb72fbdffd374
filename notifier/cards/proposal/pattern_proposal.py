"""Proposes `include` and `exclude` from where the cards' files lie and what they are called."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import takewhile
from posixpath import basename, commonpath, dirname

from notifier.cards.formats import nested_records
from notifier.cards.formats.format_types import File, suffix_of
from notifier.cards.mapping.file_selection import FileSelection
from notifier.cards.proposal.record_sets import RecordSet, like_its_siblings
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
    strays = [file.path for file in others if _is_a_stray(file, reader.records(file, found.way), found, keys)]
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
        # Among cards that are not numbered, "email-template" may well be one.
        if form and (found.is_numbered or not form["kind"]):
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


def _is_a_stray(file: File, records: Sequence[Surveyed], found: RecordSet, keys: Collection[str]) -> bool:
    """Returns whether a file that the patterns take as well is plainly no card. A broken one may be."""
    if not records:
        return basename(file.path).startswith("_index.")
    if _is_no_card(records[0], found):
        return True
    has_another_shape = (
        len(records) > 1 or len(records[0].shape.intersection(keys)) < len(records[0].shape) / 2
    )
    return file.suffix in nested_records.SUFFIXES and has_another_shape


def _include(paths: Sequence[str], *, has_a_file_each: bool) -> Iterator[str]:
    by_top: defaultdict[str, list[str]] = defaultdict(list)
    for path in paths:
        top, slash, _ = path.partition("/")
        by_top[like_its_siblings(_escape(top)) if slash else ""].append(path)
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
    shared = takewhile(lambda name: name and not name[0].isdigit(), commonpath(below_the_top).split("/"))
    kept = "/".join(shared)
    start = f"{top}/{_escape(kept)}/" if kept else f"{top}/"
    is_flat = all(folder == kept for folder in below_the_top)
    return start if is_flat else f"{start}**/"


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
    starts = {found[0] if (found := re.match(r"\D*(?=\d)", name)) else None for name in names}
    start = starts.pop() if len(starts) == 1 and len(names) > 1 else None
    if start is None:
        return ""
    if not start:
        return "[0-9]"
    return _escape(start) if re.fullmatch(r"\D{3,}|\D+[-_]", start) else ""


def _literal(path: str) -> str:
    """Returns the pattern for this one file."""
    return _escape(path if "/" in path else f"/{path}")


def _is_a_readme(path: str) -> bool:
    return basename(path).upper().rpartition(".")[0] == "README"


def _escape(text: str) -> str:
    return re.sub(r"([*?\[\]\\]|^[#!])", r"\\\1", text)
