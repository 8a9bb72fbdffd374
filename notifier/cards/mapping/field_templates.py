"""`[ledger.fields]`: a card's values from its record, by sandboxed Jinja templates."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from typing import Any

from jinja2 import ChainableUndefined, Undefined, meta, nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment

from notifier.cards.formats import page_records
from notifier.cards.formats.format_types import Found
from notifier.cards.mapping.file_contents import FileContents
from notifier.cards.records.card_parts import as_text, first_given
from notifier.cards.records.unknown_values import is_unknown
from notifier.config.settings import Ledger
from notifier.core.errors import ConfigError, InvalidInput
from notifier.core.files.documents import Tree, as_tree
from notifier.core.files.table_files import column_name
from notifier.core.text import listing, slug, suggestion

# What a template can use beside the record's own keys.
BUILT_IN = frozenset({"file", "record"})
_ONE_EXPRESSION = re.compile(r"\s*\{\{((?:(?!\}\}).)*)\}\}\s*", re.DOTALL)


class _Sandbox(ImmutableSandboxedEnvironment):
    def getattr(self, obj: Any, attribute: str) -> Any:
        """Looks up a record's key under its plain name. `parent.items` is a key there, and no method."""
        if not isinstance(obj, dict):
            return super().getattr(obj, attribute)
        if attribute in obj:
            return obj[attribute]
        wanted = column_name(attribute)
        return next((value for key, value in obj.items() if column_name(key) == wanted), self.undefined())

    def getitem(self, obj: Any, argument: Any) -> Any:
        if isinstance(obj, dict) and isinstance(argument, str):
            return self.getattr(obj, argument)
        return super().getitem(obj, argument)


class Fields:
    """The compiled templates. Their syntax was checked with the configuration."""

    def __init__(self, templates: Mapping[str, str]) -> None:
        sandbox = _Sandbox(undefined=ChainableUndefined, finalize=_printed)
        sandbox.globals.clear()
        self._render = {name: _compiled(sandbox, source) for name, source in templates.items()}
        # Field -> the variables and keys that its template uses.
        self.variables = {name: _variables(sandbox.parse(source)) for name, source in templates.items()}

    def values(self, found: Found, keyed: Mapping[str, Tree], path: str, *, alone: bool) -> dict[str, Tree]:
        """Returns each field for one record, whose keys are given as `keyed`. Raises InvalidInput.

        A record is `alone` if its file holds no other.
        """
        if not self._render:
            return {}
        given = {key: value for key, value in keyed.items() if value or key not in found.fallback}
        own = found.fallback | given
        stem = page_records.without_suffix(path).rpartition("/")[2]
        file = {"path": path, "folder": path.rpartition("/")[0], "stem": stem}
        scope = {**own, **found.context, "file": file, "record": own}
        values = {name: self._value(name, scope) for name in self._render if name != "id"}
        if "id" in self._render:
            file["id"] = _id_by_path(path, own | values, alone=alone)
            values["id"] = self._value("id", scope)
        return values

    def _value(self, name: str, scope: dict[str, Any]) -> Tree:
        # Otherwise a test such as `state != 'draft'` would hold for a cell that is only loading.
        for variable in self.variables[name]:
            if is_unknown(scope.get(variable)):
                return str(scope[variable])
        return _rendered(name, partial(self._render[name], scope))


def from_options(renames: Mapping[str, str], id_from: str = "id") -> dict[str, str]:
    """Returns the templates that mean the same as --map and --id-from."""
    keys = dict(renames)
    if id_from not in ("id", "path"):
        keys["id"] = id_from
    templates = {
        column_name(ours): f"{{{{ record[{column_name(theirs)!r}] }}}}" for ours, theirs in keys.items()
    }
    if id_from == "path":
        templates["id"] = "{{ file.id }}"
    return templates


def check_templates(
    ledger: Ledger, variables: Mapping[str, Collection[str]], files: Collection[FileContents]
) -> list[str]:
    """Returns a warning for each template that uses a key which no record has.

    Raises ConfigError if no card could have an id, a title or a status for that reason.
    """
    keys = {key for contents in files for key in contents.keys}
    if not keys:
        return []
    known, warnings = sorted(keys | BUILT_IN), []
    for name, used in variables.items():
        unknown = sorted(set(used).difference(known))
        if not unknown:
            continue
        cause = f'The template for {name} uses "{unknown[0]}", which no record has.'
        cause += suggestion(unknown[0], known)
        if name in ("id", "title", ledger.watch[0]) and _cannot_work(ledger.fields[name], used, unknown):
            raise ConfigError(cause, f"Their keys are {listing(known, 20)}.")
        warnings.append(cause)
    return warnings


def _printed(value: Any) -> str:
    if isinstance(value, Undefined):
        return ""
    return as_text(value)


def _compiled(sandbox: _Sandbox, source: str) -> Callable[[dict[str, Any]], Any]:
    # On its own, an expression keeps its value whole, so a list stays one.
    if expression := _ONE_EXPRESSION.fullmatch(source):
        return sandbox.compile_expression(expression[1].strip("-"))
    return sandbox.from_string(source).render


def _cannot_work(template: str, used: Collection[str], unknown: Sequence[str]) -> bool:
    has_a_way_round = re.search(r"\b(?:or|if|default|d)\b", template)
    return len(unknown) == len(used) or not has_a_way_round


def _variables(template: nodes.Template) -> set[str]:
    """Returns the variables that a template uses, with each record["key"] counted as that key."""
    by_subscript = set()
    for node in template.find_all(nodes.Getitem):
        match node:
            case nodes.Getitem(node=nodes.Name(name="record"), arg=nodes.Const(value=key)):
                by_subscript.add(column_name(str(key)))
    used = meta.find_undeclared_variables(template)
    if not by_subscript:
        return used
    return (used - {"record"}) | by_subscript


def _id_by_path(path: str, record: Mapping[str, Tree], *, alone: bool) -> str:
    """Returns `file.id`: the path and, for one of several records, its name. Without a name that is ""."""
    stem = page_records.without_suffix(path)
    if alone:
        return stem
    title = as_text(first_given(record, "title", "name"))
    own_id = as_text(first_given(record, "id", "slug")) or slug(title)
    if not own_id:
        return ""
    return f"{stem}/{own_id}"


def _rendered(name: str, render: Callable[[], Any]) -> Tree:
    try:
        value = as_tree(render(), "The result")
    except Exception as error:  # a template can raise anything
        raise InvalidInput(
            f"the template for {name} fails on it ({error}).", "Correct one of the two."
        ) from None
    return value.strip() if isinstance(value, str) else value
