"""Gives templates `_`, `ngettext`, `{% trans %}` and the filters that depend on the language."""

from collections.abc import Mapping
from typing import Any
from zoneinfo import ZoneInfo

from jinja2 import Environment, pass_eval_context
from jinja2.nodes import EvalContext
from markupsafe import Markup, escape

from notifier.core.language.translations import LINK
from notifier.core.language.words import Words


def install(jinja: Environment, words: Words, zone: ZoneInfo) -> None:
    """Adds the language's functions and filters to a Jinja environment.

    A translation is text, and never HTML. Given `link=`, the words in its [brackets] lead there.
    """

    @pass_eval_context
    def gettext(context: EvalContext, message: str, /, **values: Any) -> str:
        pattern, known = words.pattern(message)
        return _filled(context, pattern, known | values)

    @pass_eval_context
    def ngettext(context: EvalContext, singular: str, plural: str, number: int, /, **values: Any) -> str:
        pattern, known = words.plural_pattern(singular, plural, number)
        return _filled(context, pattern, values | known)

    jinja.add_extension("jinja2.ext.i18n")
    vars(jinja)["newstyle_gettext"] = True
    jinja.globals.update(gettext=gettext, ngettext=ngettext, language=language_of(words))
    jinja.filters.update(
        date=lambda at: words.date(at.astimezone(zone).date()),
        ledger_date=words.ledger_date,
        moment=lambda at: words.moment(at, zone),
        duration=words.duration,
        weekday=words.weekday,
        number=words.number,
        listing=words.listing,
        isolated=words.isolated,
    )


def language_of(words: Words) -> dict[str, str]:
    """Returns what templates know as `language`. `start` is the side on which a line begins."""
    start = "right" if words.direction == "rtl" else "left"
    return {"tag": words.language, "direction": words.direction, "start": start, "arrow": words.arrow}


def _filled(context: EvalContext, pattern: str, values: Mapping[str, Any]) -> str:
    if not context.autoescape:
        return pattern % values
    html = str(escape(pattern))
    if "link" in values:
        html = LINK.sub(r'<a href="%(link)s">\1</a>', html)
    return Markup(html) % values
