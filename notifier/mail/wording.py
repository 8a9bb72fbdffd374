"""Puts stored facts into the words that readers see, in mail and on pages alike."""

from notifier.config.settings import Ledger, NewsletterSettings
from notifier.core.card_facts import DEFAULT_STATUS, Caveat, Evidence, EvidenceSummary, ResultNews, Values
from notifier.core.language.words import Words


def description(newsletter: NewsletterSettings, words: Words) -> str:
    """Returns the publisher's description of the newsletter, or ours if they have set none."""
    if "description" in newsletter.model_fields_set:
        return newsletter.description
    return words.gettext("A short email when a %(card)s ships or changes status.")


def consent(newsletter: NewsletterSettings, words: Words) -> str:
    """Returns what readers agree to. It may hold a Markdown link."""
    if newsletter.consent:
        return newsletter.consent
    return words.gettext(
        "I want to get %(name)s by email. I can unsubscribe at any time.", name=newsletter.name
    )


def label(shown: str, words: Words) -> str:
    """Returns a watched field's name. The usual one is our word, and so is translated."""
    if shown == "status":
        return words.gettext("status")
    return shown


def value(shown: str, words: Words) -> str:
    """Returns a watched value. The status of a card without its own is our word, and so is translated."""
    if shown == DEFAULT_STATUS:
        return words.gettext("published")
    return shown


def status(values: Values, ledger: Ledger) -> str:
    """Returns a card's status as readers see it, or "" if it has none of its own."""
    field = ledger.watch[0]
    shown = ledger.value_label(field, values.get(field) or "")
    if shown == DEFAULT_STATUS:
        return ""
    return shown


def caveat_line(caveat: Caveat, words: Words, *, alone: bool = False) -> str:
    """Returns the caveat with its label. `alone` is for where no heading says that it is a caveat."""
    match caveat.kind:
        case "does_not_measure":
            return words.gettext("Does not measure: %(text)s", text=caveat.text)
        case "known_gap":
            return words.gettext("Known gap: %(text)s", text=caveat.text)
        case "disputed":
            return words.gettext("Disputed: %(text)s", text=caveat.text)
    has_own_label = ": " in caveat.text[:30]
    if alone and not has_own_label:
        return words.gettext("Caveat: %(text)s", text=caveat.text)
    return caveat.text


def evidence_line(summary: EvidenceSummary, words: Words) -> str:
    """Returns a line such as "9 results from 1 source, none source-checked, newest 28 May 2026"."""
    _ = words.gettext
    counts = []
    if summary.results:
        counts.append(words.ngettext("%(num)s result", "%(num)s results", summary.results))
    if summary.statements:
        counts.append(words.ngettext("%(num)s statement", "%(num)s statements", summary.statements))
    what = words.listing(counts)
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
    if summary.newest:
        return _("%(what)s, newest %(date)s", what=line, date=words.date(summary.newest))
    return line


def result_line(news: ResultNews, words: Words) -> str:
    """Returns one result in a line. A missing subject, metric or source is said to be missing."""
    _ = words.gettext
    row = news.result
    subject = row.subject or _("subject not stated")
    what = ", ".join(filter(None, [subject, row.scenario, _metric(row, words), row.release]))
    about = f"{_source(row, words)}, {trust(row, words)}"
    values = {"what": words.isolated(what), "score": words.isolated(row.score_with_unit), "about": about}
    if news.newly_checked:
        return _("Now checked: %(what)s: %(score)s (%(about)s)", **values)
    return _("New result: %(what)s: %(score)s (%(about)s)", **values)


def result_parts(news: ResultNews, words: Words) -> tuple[str, ...]:
    """Returns what stands beside a score in a table, in a fixed order.

    A part that does not apply is blank.
    """
    _ = words.gettext
    row = news.result
    return (
        row.scenario,
        _metric(row, words),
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


def _metric(row: Evidence, words: Words) -> str:
    return row.metric or words.gettext("metric not stated")


def _source(row: Evidence, words: Words) -> str:
    return row.source or row.url or words.gettext("no source")
