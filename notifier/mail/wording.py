"""Puts stored facts into the words that readers see, in mail and on pages alike."""

from notifier.config.settings import Ledger, NewsletterSettings
from notifier.core.card_facts import DEFAULT_STATUS, Caveat, Evidence, EvidenceSummary, ResultNews, Values
from notifier.core.language.words import Words


def description(newsletter: NewsletterSettings, words: Words) -> str:
    if "description" in newsletter.model_fields_set:
        return newsletter.description
    return words.gettext("A short email when a %(card)s ships or changes status.")


def consent(newsletter: NewsletterSettings, words: Words) -> str:
    """What readers agree to. It may hold a Markdown link."""
    return newsletter.consent or words.gettext(
        "I want to get %(name)s by email. I can unsubscribe at any time.", name=newsletter.name
    )


def label(shown: str, words: Words) -> str:
    """A watched field's name. The usual one is our word, and so is translated."""
    return words.gettext("status") if shown == "status" else shown


def value(shown: str, words: Words) -> str:
    """A watched value. The status of a card that has none of its own is our word, and so is translated."""
    return words.gettext("published") if shown == DEFAULT_STATUS else shown


def status(values: Values, ledger: Ledger) -> str:
    """Returns a card's status as readers see it, or "" if it has none of its own."""
    field = ledger.watch[0]
    shown = ledger.value_label(field, values.get(field) or "")
    return "" if shown == DEFAULT_STATUS else shown


def caveat_line(caveat: Caveat, words: Words, *, alone: bool = False) -> str:
    """The caveat with its label. `alone` is for where no heading says that it is a caveat."""
    match caveat.kind:
        case "does_not_measure":
            return words.gettext("Does not measure: %(text)s", text=caveat.text)
        case "known_gap":
            return words.gettext("Known gap: %(text)s", text=caveat.text)
        case "disputed":
            return words.gettext("Disputed: %(text)s", text=caveat.text)
    has_own_label = ": " in caveat.text[:30]
    return words.gettext("Caveat: %(text)s", text=caveat.text) if alone and not has_own_label else caveat.text


def evidence_line(summary: EvidenceSummary, words: Words) -> str:
    """Such as "9 results from 1 source, none source-checked, newest 28 May 2026"."""
    _ = words.gettext
    results = words.ngettext("%(num)s result", "%(num)s results", summary.results)
    statements = words.ngettext("%(num)s statement", "%(num)s statements", summary.statements)
    what = words.listing([results] * bool(summary.results) + [statements] * bool(summary.statements))
    if summary.sources:
        # Translators: %(what)s is, for example, "9 results and 2 statements".
        what = words.ngettext(
            "%(what)s from %(num)s source", "%(what)s from %(num)s sources", summary.sources, what=what
        )
    else:
        what = _("%(what)s with no source", what=what)
    if summary.checked == summary.results + summary.statements:
        line = _("%(what)s, all source-checked", what=what)
    elif summary.checked:
        line = words.ngettext(
            "%(what)s, %(num)s source-checked", "%(what)s, %(num)s source-checked", summary.checked, what=what
        )
    else:
        line = _("%(what)s, none source-checked", what=what)
    return (
        _("%(what)s, newest %(date)s", what=line, date=words.date(summary.newest)) if summary.newest else line
    )


def result_line(news: ResultNews, words: Words) -> str:
    """One result with all that gives its score a meaning. What it lacks of that is said to be missing."""
    row, _ = news.result, words.gettext
    what = ", ".join(
        filter(
            None,
            [
                row.subject or _("subject not stated"),
                row.scenario,
                row.metric or _("metric not stated"),
                row.release,
            ],
        )
    )
    about = f"{_source(row, words)}, {trust(row, words)}"
    values = {"what": words.isolated(what), "score": words.isolated(row.score_with_unit), "about": about}
    if news.newly_checked:
        return _("Now checked: %(what)s: %(score)s (%(about)s)", **values)
    return _("New result: %(what)s: %(score)s (%(about)s)", **values)


def result_parts(news: ResultNews, words: Words) -> tuple[str, ...]:
    """Returns what stands beside a score in a table, in a fixed order.

    A part that does not apply is blank.
    """
    row, _ = news.result, words.gettext
    return (
        row.scenario,
        row.metric or _("metric not stated"),
        row.release,
        _source(row, words),
        trust(row, words),
        _("now checked") if news.newly_checked else "",
    )


def trust(row: Evidence, words: Words) -> str:
    """Returns the ledger's trust label. Unchecked evidence is called so, unless that says it already."""
    parts = [row.trust]
    if row.confidence:
        parts.append(words.gettext("%(level)s confidence", level=row.confidence))
    if row.needs_calling_unchecked:
        parts.append(words.gettext("unchecked"))
    return ", ".join(filter(None, parts))


def _source(row: Evidence, words: Words) -> str:
    return row.source or row.url or words.gettext("no source")
