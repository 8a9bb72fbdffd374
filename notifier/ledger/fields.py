"""`[ledger.fields]`: a card's values from its record, by sandboxed Jinja templates."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from jinja2 import ChainableUndefined, Undefined, meta
from jinja2.sandbox import ImmutableSandboxedEnvironment

from notifier.common.errors import InvalidInput
from notifier.files.documents import Tree, as_tree
from notifier.files.tables import column_name
from notifier.ledger.formats.base import Found
from notifier.ledger.rows import as_text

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
        # Field -> the variables that its template uses.
        self.variables = {
            name: meta.find_undeclared_variables(sandbox.parse(source)) for name, source in templates.items()
        }

    def values(self, found: Found, keyed: Mapping[str, Tree], path: str) -> dict[str, Tree]:
        """Each field for one record, whose keys are given as `keyed`. Raises InvalidInput."""
        if not self._render:
            return {}
        place = PurePosixPath(path)
        file = {"path": path, "folder": path.rpartition("/")[0], "stem": place.stem}
        own = found.fallback | {
            key: value for key, value in keyed.items() if value or key not in found.fallback
        }
        scope = {**own, **found.context, "file": file, "record": own}
        return {name: _value(name, partial(render, scope)) for name, render in self._render.items()}


def _value(name: str, render: Callable[[], Any]) -> Tree:
    try:
        value = as_tree(render(), "The result")
    except Exception as error:  # a template can raise anything
        raise InvalidInput(
            f"the template for {name} fails on it ({error}).", "Correct one of the two."
        ) from None
    return value.strip() if isinstance(value, str) else value
