"""Puts stored facts into the words that readers see, in mail and on pages alike."""

from notifier.common.text import count
from notifier.common.times import say_date
from notifier.domain.cards import Caveat, EvidenceSummary

_CAVEATS = {"does_not_measure": "Does not measure: ", "known_gap": "Known gap: ", "disputed": "Disputed: "}


def caveat_line(caveat: Caveat, *, alone: bool = False) -> str:
    """The caveat with its label. `alone` is for where no heading says that it is a caveat."""
    has_own_label = ": " in caveat.text[:30]
    return _CAVEATS.get(caveat.kind, "Caveat: " if alone and not has_own_label else "") + caveat.text


def evidence_line(summary: EvidenceSummary) -> str:
    """Such as "9 results from 1 source, none source-checked, newest 28 May 2026"."""
    amounts = ((summary.results, "result"), (summary.statements, "statement"))
    what = " and ".join(count(number, noun) for number, noun in amounts if number)
    origin = f"from {count(summary.sources, 'source')}" if summary.sources else "with no source"
    checked = "all" if summary.checked == summary.results + summary.statements else summary.checked or "none"
    newest = f", newest {say_date(summary.newest)}" if summary.newest else ""
    return f"{what} {origin}, {checked} source-checked{newest}"
