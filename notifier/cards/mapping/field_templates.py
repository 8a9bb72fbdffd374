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
from notifier.cards.records.card_parts import as_text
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
        """A record's keys, under their plain names. `parent.items` is a key there, and no method."""
        if not isinstance(obj, dict):
            return super().getattr(obj, attribute)
        if attribute in obj:
            return obj[attribute]
        wanted = column_name(attribute)
        return next((value for key, value in obj.items() if column_name(key) == wanted), self.undefined())

    def getitem(self, obj: Any, argument: Any) -> Any:
        by_key = isinstance(obj, dict) and isinstance(argument, str)
        return self.getattr(obj, argument) if by_key else super().getitem(obj, argument)


class Fields:
    """The compiled templates. Their syntax was checked with the configuration."""

    def __init__(self, templates: Mapping[str, str]) -> None:
        sandbox = _Sandbox(
            undefined=ChainableUndefined,
            finalize=lambda value: "" if isinstance(value, Undefined) else as_text(value),
        )
        sandbox.globals.clear()
        self._render: dict[str, Callable[[dict[str, Any]], Any]] = {
            # On its own, an expression keeps its value whole, so a list stays one.
            name: sandbox.compile_expression(one[1].strip("-"))
            if (one := _ONE_EXPRESSION.fullmatch(source))
            else sandbox.from_string(source).render
            for name, source in templates.items()
        }
        # Field -> the variables and keys that its template uses.
        self.variables = {name: _variables(sandbox.parse(source)) for name, source in templates.items()}

    def values(self, found: Found, keyed: Mapping[str, Tree], path: str, *, alone: bool) -> dict[str, Tree]:
        """Returns each field for one record, whose keys are given as `keyed`. Raises InvalidInput.

        A record is `alone` if its file holds no other.
        """
        if not self._render:
            return {}
        own = found.fallback | {
            key: value for key, value in keyed.items() if value or key not in found.fallback
        }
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
    keys = dict(renames) if id_from in ("id", "path") else {**renames, "id": id_from}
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


def _cannot_work(template: str, used: Collection[str], unknown: Sequence[str]) -> bool:
    has_a_way_round = re.search(r"\b(?:or|if|default|d)\b", template)
    return len(unknown) == len(used) or not has_a_way_round


def _variables(template: nodes.Template) -> set[str]:
    by_subscript = {
        column_name(str(node.arg.value))
        for node in template.find_all(nodes.Getitem)
        if isinstance(node.node, nodes.Name)
        and node.node.name == "record"
        and isinstance(node.arg, nodes.Const)
    }
    used = meta.find_undeclared_variables(template)
    return (used - {"record"}) | by_subscript if by_subscript else used


def _id_by_path(path: str, record: Mapping[str, Tree], *, alone: bool) -> str:
    stem = page_records.without_suffix(path)
    if alone:
        return stem
    title = as_text(record.get("title") or record.get("name"))
    own_id = as_text(record.get("id") or record.get("slug")) or slug(title)
    return own_id and f"{stem}/{own_id}"


def _rendered(name: str, render: Callable[[], Any]) -> Tree:
    try:
        value = as_tree(render(), "The result")
    except Exception as error:  # a template can raise anything
        raise InvalidInput(
            f"the template for {name} fails on it ({error}).", "Correct one of the two."
        ) from None
    return value.strip() if isinstance(value, str) else value
