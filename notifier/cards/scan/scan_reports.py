"""Puts what a scan found into words: notes for its caller, and problems for the editors."""

from notifier.cards.scan import doubts
from notifier.cards.scan.snapshot_update import Update
from notifier.cards.sources.ledger_reading import Reading
from notifier.core.states import ProblemKind
from notifier.core.text import listing
from notifier.store import problems
from notifier.store.transaction import Tx


def notes(reading: Reading, changes: Update, moved: dict[str, str], *, first: bool) -> list[str]:
    """Returns the sentences for `Scan.notes`. The `first` scan also says what it has made public."""
    census = changes.tally.census(reading.skipped_files)
    lines = list(reading.warnings)
    if reading.outside:
        lines.append(_about_files_outside(reading))
    if changes.lost_status:
        lines.append(
            f"These have lost their status, so their last one stands: {listing(changes.lost_status)}."
        )
    if first:
        lines += census.baseline_lines()
    lines += census.lines()
    if moved:
        pairs = [f'"{old}" is now "{new}"' for old, new in moved.items()]
        lines.append(f"The same card under a new id: {listing(pairs, 10)}.")
    if changes.newly_listed:
        lines.append(f"Listed on our pages without mail: {listing(changes.newly_listed, 10)}.")
    return lines


def update_problems(tx: Tx, reading: Reading, skipped: list[str], *, generation: int) -> None:
    """Ends the problems of earlier scans, and reports skipped rows and files outside `include`."""
    standing = {problem.kind for problem in problems.standing(tx)}
    if ProblemKind.LEDGER in standing:
        for about in ("", doubts.READ):
            problems.clear(tx, ProblemKind.LEDGER, about)
    if skipped:
        message = f"Skipped because {listing(skipped)}. Mend that, and give every card its own id."
        problems.report(tx, ProblemKind.ROWS, message)
    elif ProblemKind.ROWS in standing:
        problems.clear(tx, ProblemKind.ROWS)
    if reading.outside:
        problems.report(tx, ProblemKind.OUTSIDE, _about_files_outside(reading), about=generation)


def _about_files_outside(reading: Reading) -> str:
    return (
        f"These files look like your cards, but ledger.include leaves them out: {listing(reading.outside)}. "
        "If they are cards, widen it. To hear no more of their like, add them to ledger.exclude."
    )
