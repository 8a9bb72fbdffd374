"""What files mean for each other, once each has been read by itself. Pure."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

from pathspec import GitIgnoreSpec

from notifier.cards.formats import page_records
from notifier.cards.mapping import site_generators
from notifier.cards.mapping.file_contents import FileContents, Flaw, Inherited
from notifier.cards.mapping.site_generators import Governs
from notifier.cards.records import publish_dates
from notifier.cards.records.card_parts import as_text
from notifier.core.text import NO, YES, fold

# An export from Notion has each row once in a table, again in a fuller table, and again as a page.
_EXPORTED_TABLE = re.compile(r"(.* [0-9a-f]{32})(?:_all)?\.csv")


def together(files: Mapping[str, FileContents]) -> dict[str, FileContents]:
    """Returns each file's contents in the light of the others, by path. The given ones stay as they are."""
    settled = dict(files)
    for path, table in _copies(files).items():
        settled[path] = _no_card(f"{path} repeats rows of {table}.")
    for path, original in _translations(files).items():
        settled[path] = _no_card(f"{path} is a translation of {original}.")
    site = _Site(files)
    for path in files:
        for inherited in site.inherited_by(path):
            settled[path] = _under(inherited, settled[path], path)
    return settled


def _copies(paths: Collection[str]) -> dict[str, str]:
    """Returns for each file that repeats rows the table that has them already."""
    fullest = {}
    for path in sorted(paths):  # the table that ends in _all comes last
        if exported := _EXPORTED_TABLE.fullmatch(path):
            fullest[exported[1]] = path
    if not fullest:
        return {}
    copies = {}
    for path in set(paths).difference(fullest.values()):
        table = fullest.get(path.rpartition("/")[0]) or fullest.get(path.removesuffix(".csv"))
        if table:
            copies[path] = table
    return copies


def _no_card(why: str) -> FileContents:
    """Returns the contents of a file that is sound, so that no card can be hiding behind a flaw in it."""
    return FileContents(stray=Flaw(why, "", ids=[]))


def _translations(files: Mapping[str, FileContents]) -> dict[str, str]:
    """Returns for each translated page the file that gives its card: the original, English, or the first."""
    versions: defaultdict[str, set[str]] = defaultdict(set)
    for path in files:
        if page_records.language_of(path):
            versions[page_records.original_of(path)].add(path)
    translations: dict[str, str] = {}
    for original, translated in versions.items():
        in_order = [original, *sorted(translated, key=_english_first)]
        read = [path for path in in_order if _may_give_a_card(files.get(path))]
        if read:
            translations |= dict.fromkeys(read[1:], read[0])
    return translations


def _english_first(path: str) -> tuple[bool, str]:
    return not page_records.language_of(path).startswith("en"), path


def _may_give_a_card(contents: FileContents | None) -> bool:
    if contents is None:
        return False
    return bool(contents.records or contents.flaws)


class _Site:
    """The sections and bundles among some files, by their folders."""

    def __init__(self, files: Mapping[str, FileContents]) -> None:
        self._files = files
        self._governing: defaultdict[str, dict[str, Governs]] = defaultdict(dict)
        for path in files:
            if kind := site_generators.governs(path):
                self._governing[path.rpartition("/")[0]][path] = kind
        # Only Hugo and Zola have such files. To other generators index.md is a page like those beside it.
        self._has_sections = any(Governs.SECTION in its.values() for its in self._governing.values())
        said = [one for contents in files.values() for one in contents.handed_down]
        self._collections = {name for one in said for name in one.collections}
        self._aligned: dict[tuple[str, str], str] = {}

    def inherited_by(self, path: str) -> Iterator[Inherited]:
        """Yields what the files in this file's folder, and in those above it, say about it."""
        if self._is_private(path):
            yield Inherited(hides=True)
        if not self._governing:
            return
        folder = path
        while folder:
            folder = folder.rpartition("/")[0]
            governing = self._governing.get(folder, {})
            if self._is_part_of_a_bundle(path, folder):
                yield Inherited(hides=True)
            for source, kind in governing.items():
                if self._files[source].handed_down and self._speaks_for(source, kind, path):
                    yield from self._said_about(path, source)

    def _is_private(self, path: str) -> bool:
        return not self._collections.issuperset(self._files[path].private_names)

    def _is_part_of_a_bundle(self, path: str, folder: str) -> bool:
        """Returns whether a page is only material for the index.md of this folder."""
        if not self._has_sections or not folder:
            return False
        governing = self._governing.get(folder, {})
        if path in governing or not page_records.is_markdown(path):
            return False
        kinds = governing.values()
        return Governs.BUNDLE in kinds and Governs.SECTION not in kinds

    def _speaks_for(self, source: str, kind: Governs, path: str) -> bool:
        if kind not in (Governs.SECTION, Governs.BUNDLE):
            return page_records.is_markdown(path)
        language = page_records.language_of(source)
        if language and page_records.original_of(source) in self._files:
            return page_records.language_of(path) == language
        return True

    def _said_about(self, path: str, source: str) -> Iterator[Inherited]:
        is_the_same_page = page_records.original_of(path) == page_records.original_of(source)
        for inherited in self._files[source].handed_down:
            if is_the_same_page and not inherited.is_a_default:
                continue
            if _is_of_kind(path, inherited.kinds) and self._is_aimed_at(path, inherited, source):
                yield inherited

    def _is_aimed_at(self, path: str, inherited: Inherited, source: str) -> bool:
        folder = source.rpartition("/")[0]
        if inherited.patterns:
            return _matches(tuple(inherited.patterns), path.removeprefix(folder).lstrip("/"))
        return any(_on_site(path).startswith(self._align(one, folder)) for one in inherited.beginnings)

    def _align(self, beginning: str, folder: str) -> str:
        """Returns the beginning of a site's path without the folders that lie above the one we read.

        If nothing in `folder` begins like any part of it, that is "", which every page matches.
        """
        if (beginning, folder) not in self._aligned:
            below = [_on_site(path) for path in self._files if path.startswith(folder)]
            rest = beginning.replace(" ", "-")
            while rest and not any(path.startswith(rest) for path in below):
                rest = rest.partition("/")[2]
            self._aligned[beginning, folder] = rest
        return self._aligned[beginning, folder]


def _matches(patterns: tuple[str, ...], path: str) -> bool:
    """Returns whether these lines of a .gitignore match the path. If we cannot read them, they may."""
    try:
        return _compiled(patterns).match_file(path)
    except ValueError:
        return True


@lru_cache(maxsize=64)
def _compiled(patterns: tuple[str, ...]) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(patterns)


def _on_site(path: str) -> str:
    return path.casefold().replace(" ", "-")


def _is_of_kind(path: str, kinds: str) -> bool:
    """Returns whether Hugo's glob for kinds of page may match this file."""
    if not re.fullmatch(r"[\w{}, ]+", kinds):
        return True
    named = set(re.findall(r"\w+", kinds))
    if site_generators.governs(path) is Governs.SECTION:
        return named != {"page"}
    return "page" in named


def _under(inherited: Inherited, contents: FileContents, path: str) -> FileContents:
    """Returns a file's contents with what a section says about them."""
    if inherited.doubt:
        return _in_doubt(
            contents, f"{path} waits for its section's file, which may hide it. {inherited.doubt}"
        )
    return replace(contents, records=[_inheriting(record, inherited) for record in contents.records])


def _inheriting(record: Mapping[str, Any], inherited: Inherited) -> dict[str, Any]:
    heir = dict(record)
    if inherited.hides and not _opts_out(record, inherited.yields_to):
        heir["draft"] = "true"
    if inherited.starts:
        heir[publish_dates.SECTION_STARTS] = [*heir.get(publish_dates.SECTION_STARTS, ()), *inherited.starts]
    if inherited.ends:
        heir[publish_dates.SECTION_ENDS] = [*heir.get(publish_dates.SECTION_ENDS, ()), *inherited.ends]
    return heir


def _opts_out(record: Mapping[str, Any], key: str) -> bool:
    """Returns whether the page says `draft: false` or `published: true`, whichever this key is."""
    if not key:
        return False
    word = fold(as_text(record.get(key)))
    if key == "draft":
        return word in NO
    return word in YES


def _in_doubt(contents: FileContents, cause: str) -> FileContents:
    """Returns contents whose cards stay as they were, except that a page can still hide itself."""
    certain = replace(contents, records=[], places=[])
    waiting = []
    for record, where in zip(contents.records, contents.places, strict=True):
        if record["id"] in contents.hidden_ids:
            certain.add(record, where=where)
        else:
            waiting.append(record["id"])
    if waiting:
        certain.flaws = [*contents.flaws, Flaw(cause, "Mend that file.", ids=waiting)]
    return certain
