"""Which pages a site generator does not publish. Pure.

We are not told which generator builds a folder, so the rules of all of them apply.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from enum import Enum
from typing import Any, NamedTuple

from notifier.cards.formats import page_records
from notifier.cards.mapping.file_contents import Inherited
from notifier.cards.records import publish_dates
from notifier.cards.records.card_parts import Record, as_text, several
from notifier.cards.records.unknown_values import is_unknown
from notifier.core.files.table_files import column_name
from notifier.core.text import NO, YES, fold


class Says(Enum):
    """What a key's value must say to keep its page off the site."""

    YES = "anything but no"
    NO = "anything but yes"
    FALSE = "false itself, since the key also takes text"
    NOT_ALWAYS = "anything but always"
    FUTURE = "a date to come"
    PAST = "a date gone by"


class Governs(Enum):
    """The kinds of file that speak for others in their folder and below it."""

    SECTION = "_index.md"
    BUNDLE = "index.md"
    FOLDER_DATA = "a file of keys for every page"
    JEKYLL_SITE = "_config.yml"
    MKDOCS_SITE = "mkdocs.yml"


class Rule(NamedTuple):
    """One key of front matter, by which these generators leave a page out."""

    key: str
    says: Says
    generators: str
    # In a section's or a bundle's own file, the key holds for all that is inside.
    reaches: Collection[Governs] = ()


_BUNDLE = (Governs.BUNDLE,)
_BOTH = (Governs.SECTION, Governs.BUNDLE)
RULES = (
    Rule("draft", Says.YES, "Hugo, Zola, Docusaurus, Astro, Eleventy, Material for MkDocs", _BOTH),
    Rule("published", Says.FALSE, "Jekyll, Hugo", _BOTH),
    Rule("headless", Says.YES, "Hugo", _BUNDLE),
    Rule("build.render", Says.NOT_ALWAYS, "Hugo", _BUNDLE),
    Rule("_build.render", Says.NOT_ALWAYS, "Hugo", _BUNDLE),
    Rule("render", Says.FALSE, "Zola", _BUNDLE),
    Rule("unlisted", Says.YES, "Docusaurus"),
    Rule("permalink", Says.FALSE, "Eleventy"),
    Rule("publish", Says.NO, "Obsidian Publish"),
    Rule("published", Says.FUTURE, "Hugo", _BOTH),
    Rule("date", Says.FUTURE, "Hugo, Jekyll", _BOTH),
    Rule("expirydate", Says.PAST, "Hugo", _BOTH),
    Rule("unpublishdate", Says.PAST, "Hugo", _BOTH),
)
_FIRST_KEYS = frozenset(column_name(rule.key.partition(".")[0]) for rule in RULES)
# Eleventy takes these in place of a date, and looks at the file.
_DATE_OF_THE_FILE = re.compile(r"(?:git )?(?:created|last modified)", re.IGNORECASE)
_DATED_NAME = re.compile(r"(?:^|/)(\d{4}-\d\d?-\d\d?)-[^/]*$")
_MAY_BE_PRIVATE = re.compile(r"(?:^|/)[_#~]")
# Jekyll adds these to `exclude`.
_JEKYLL_EXCLUDES = ("gemfiles", "vendor/bundle/", "vendor/cache/", "vendor/gems/", "vendor/ruby/")
# Eleventy's posts/posts.json and posts.11tydata.json, and the .meta.yml of Material for MkDocs.
_FOLDER_DATA = re.compile(r"(?:^|/)(?:([^/]+)/\1\.json|[^/]+\.11tydata\.json|\.meta\.yml)$")
_SITES = {"_config": Governs.JEKYLL_SITE, "mkdocs": Governs.MKDOCS_SITE}


class PageVerdict(NamedTuple):
    """What some front matter says about publishing. Dates are as they are written."""

    hides: bool = False
    starts: Sequence[str] = ()
    ends: Sequence[str] = ()


def verdict(keys: Record, rules: Sequence[Rule] = RULES) -> PageVerdict:
    """Returns what these rules make of a page's front matter, whose keys are spelled as column names."""
    if _FIRST_KEYS.isdisjoint(keys):
        return PageVerdict()
    values = [(rule.says, _value(keys, rule.key)) for rule in rules]
    given = [(says, text) for says, text in values if text]
    return PageVerdict(
        hides=any(_hides(says, fold(text)) for says, text in given),
        starts=[text for says, text in given if says is Says.FUTURE and _is_meant_as_a_date(text)],
        ends=[text for says, text in given if says is Says.PAST],
    )


def waits_for(keys: Record, path: str) -> Sequence[str]:
    """Returns the dates before which a page is not built: its own, or the one that its name starts with."""
    published = publish_dates.publish_date(keys)
    if published and not _is_a_post(path):  # Jekyll knows no date but `date`
        return [published]
    dates = [published, *verdict(keys).starts]
    if not keys.get("date"):
        dates += _DATED_NAME.findall(path)
    return dates


def private_names(path: str, include: Sequence[str]) -> list[str]:
    """Returns the names in a page's path that keep it off the site, such as those with a leading underscore.

    Jekyll's collections look the same, so a name that a pattern in `include` spells out does not count.
    """
    if not _MAY_BE_PRIVATE.search(path) or not page_records.is_markdown(path):
        return []
    names = path.split("/")
    if _is_a_post(path) and not _DATED_NAME.search(path):
        return names[-1:]
    if governs(path) is Governs.SECTION:
        names.pop()
    published = {"_posts", *(name for pattern in include for name in pattern.split("/"))}
    return [name for name in names if _MAY_BE_PRIVATE.match(name) and name not in published]


def governs(path: str) -> Governs | None:
    """Returns in which way this file speaks for the others in its folder, or None if it does not."""
    if path.endswith((".json", ".yml", ".yaml")):
        if _FOLDER_DATA.search(path):
            return Governs.FOLDER_DATA
        return _SITES.get(path.rpartition("/")[2].removesuffix(".yml").removesuffix(".yaml"))
    if "index." not in path or not page_records.is_markdown(path):
        return None
    name = page_records.without_suffix(path).rpartition("/")[2]
    return {"_index": Governs.SECTION, "index": Governs.BUNDLE}.get(name)


def handed_down(keys: Record, kind: Governs) -> list[Inherited]:
    """Returns what a governing file with these keys says about the pages that it speaks for."""
    keys = _as_columns(keys)
    if kind is Governs.JEKYLL_SITE:
        return _if_any(*_jekyll_site(keys))
    if kind is Governs.MKDOCS_SITE:
        return _if_any(*_mkdocs_site(keys))
    if kind is Governs.FOLDER_DATA:
        return _if_any(_inherited(keys, RULES)._replace(is_a_default=True))
    own = _inherited(keys, [rule for rule in RULES if kind in rule.reaches])._replace(yields_to="")
    return _if_any(own, *_cascades(keys.get("cascade")))


def _cascades(cascade: Any) -> Iterator[Inherited]:
    """Yields Hugo's defaults for a section. Of a target we weigh kind and path, and take the rest to hold."""
    for entry in _as_list(cascade):
        keys = _as_columns(entry)
        target = _as_columns(keys.get("target") or keys.get("_target"))
        yield _inherited(keys, RULES)._replace(
            is_a_default=True,
            # A cascade makes a draft of the section too, and Hugo may then drop all that is in it.
            yields_to="",
            kinds=fold(as_text(target.get("kind"))),
            beginnings=_beginnings(fold(as_text(target.get("path")))),
        )


def _jekyll_site(config: Record) -> Iterator[Inherited]:
    """Yields what Jekyll's `collections`, `exclude` and `defaults` say."""
    collections = config.get("collections")
    if isinstance(collections, dict):
        output = {name: fold(as_text(_as_columns(its).get("output"))) for name, its in collections.items()}
        yield Inherited(collections=[f"_{name}" for name, word in output.items() if word in YES])
    excluded = [*several(config.get("exclude"), ","), *_JEKYLL_EXCLUDES]
    yield Inherited(hides=True, patterns=[_jekyll_pattern(path) for path in excluded])
    for entry in map(_as_columns, _as_list(config.get("defaults"))):
        pattern = _scope_pattern(_as_columns(entry.get("scope")))
        hides = _hides(Says.FALSE, fold(_value(entry, "values.published")))
        yield Inherited(hides=hides, is_a_default=True, yields_to="published", patterns=[pattern])


def _scope_pattern(scope: Record) -> str:
    """Returns a .gitignore pattern for the pages that one of Jekyll's `defaults` is aimed at."""
    path, collection = as_text(scope.get("path")), as_text(scope.get("type"))
    if path or collection in ("", "pages"):
        return _jekyll_pattern(path)
    return f"_{collection}/"


def _jekyll_pattern(path: str) -> str:
    """Returns a .gitignore pattern for what Jekyll matches: from the site's root, and by the beginning."""
    if path.startswith("*"):
        return path
    return f"/{path.removeprefix('./').lstrip('/').rstrip('*')}*"


def _mkdocs_site(config: Record) -> Iterator[Inherited]:
    """Yields what `exclude_docs` and `draft_docs` say. Their patterns start from `docs_dir`."""
    folder = as_text(config.get("docs_dir")).removeprefix("./").strip("/") or "docs"
    for key in ("exclude_docs", "draft_docs"):
        lines = [line.partition(" #")[0].strip() for line in several(config.get(key), "\n")]
        patterns = [_moved_into(folder, line) for line in lines if not line.startswith("#")]
        yield Inherited(hides=bool(patterns), patterns=patterns)


def _moved_into(folder: str, pattern: str) -> str:
    """Returns a pattern from a .gitignore in this folder, as the .gitignore above that would write it."""
    if pattern.startswith("!"):
        return "!" + _moved_into(folder, pattern[1:])
    is_anchored = "/" in pattern.rstrip("/")
    if is_anchored:
        return f"/{folder}/{pattern.lstrip('/')}"
    return f"/{folder}/**/{pattern}"


def _beginnings(glob: str) -> list[str]:
    """Returns texts such that every path which matches the glob starts with one of them."""
    alternatives = re.fullmatch(r"\{([^{}]*)\}", glob)
    globs = alternatives[1].split(",") if alternatives else [glob]
    return [re.split(r"[*?\[{\\]", one)[0].strip().lstrip("/") for one in globs]


def _inherited(keys: Record, rules: Sequence[Rule]) -> Inherited:
    said = verdict(keys, rules)
    inherited = Inherited(hides=said.hides, starts=said.starts, ends=said.ends)
    if published := publish_dates.publish_date(keys):
        inherited = inherited._replace(starts=[published])
    # A page's own `draft: false` undoes `draft`, but no other key that hides.
    but_for_draft = verdict({**keys, "draft": ""}, rules)
    if not but_for_draft.hides:
        inherited = inherited._replace(yields_to="draft")
    return inherited


def _if_any(*candidates: Inherited) -> list[Inherited]:
    """Returns those that say anything."""
    return [one for one in candidates if one.hides or one.starts or one.ends or one.collections]


def _is_a_post(path: str) -> bool:
    return "/_posts/" in f"/{path}"


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _as_columns(table: Any) -> dict[str, Any]:
    if not isinstance(table, Mapping):
        return {}
    return {column_name(key): value for key, value in table.items()}


def _value(keys: Record, dotted: str) -> str:
    outer, _, inner = dotted.partition(".")
    value = keys.get(column_name(outer))
    if inner:
        value = _as_columns(value).get(inner)
    return as_text(value)


def _hides(says: Says, word: str) -> bool:
    match says:
        case Says.YES:
            return word not in NO
        case Says.NO:
            return word not in YES
        case Says.FALSE:
            return word in NO
        case Says.NOT_ALWAYS:
            return word != "always" and word not in YES
    return False


def _is_meant_as_a_date(text: str) -> bool:
    is_a_switch = fold(text) in YES or fold(text) in NO
    if is_a_switch or is_unknown(text):
        return False
    return not _DATE_OF_THE_FILE.fullmatch(text)
