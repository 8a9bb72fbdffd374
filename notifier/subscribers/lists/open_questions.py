"""Finds what only a person can say about a list. Nobody is imported while any of it is open.

A question says what we saw. The command line and the desk each say in their own way how to answer it.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from notifier.core.errors import InvalidInput
from notifier.core.follows import Follows
from notifier.core.text import count, listing
from notifier.subscribers.lists import date_orders
from notifier.subscribers.lists.column_plan import ColumnPlan, Plan
from notifier.subscribers.lists.column_rules import Role
from notifier.subscribers.lists.known_exports import PLAIN
from notifier.subscribers.lists.list_options import ListOptions, column_key
from notifier.subscribers.lists.list_tables import FILE, SHEET, TITLE
from notifier.subscribers.lists.row_choices import read_choices
from notifier.subscribers.lists.shown_values import Values, say_value, values_of

# Returns whether the ledger has any of these topics or cards.
InLedger = Callable[[Follows], bool]

_ABOUT_PLACES = {
    FILE: "The file's name may mean that it lists people who left.",
    SHEET: "The sheet's name may mean that it lists people who left.",
    TITLE: "Rows stand under a title, which may say that they are people who left.",
}


class About(StrEnum):
    """What a question is about, and so what answers it."""

    COLUMN = "column"
    ADDRESS = "address"
    FILTERED = "filtered"
    DATE_ORDER = "date-order"
    ENCODING = "encoding"


@dataclass(frozen=True)
class Question:
    """Something that only the list's owner can say. `cause` tells them what we saw."""

    about: About
    cause: str
    answered: bool = False
    # The heading that it is about, if any, and for a COLUMN the values under it.
    column: str = ""
    values: Values = field(default_factory=lambda: Values([]))
    # For the ADDRESS: the headings to choose from.
    headings: Sequence[str] = ()


class _Doubt(NamedTuple):
    """One reason to ask about a column."""

    about: ColumnPlan
    cause: str


def questions_about(plans: Sequence[Plan], options: ListOptions, in_ledger: InLedger) -> list[Question]:
    """Returns every question that the list raises, whether the options have answered it or not."""
    read = [plan for plan in plans if plan.table.addresses and not plan.is_left_out]
    found = [
        *_about_exports(read, options),
        *_about_addresses(read),
        *_about_columns(plans, in_ledger),
        *_about_dates(read, options),
        *_about_the_encoding(read),
    ]
    distinct = {question.cause + question.column: question for question in found}
    return list(distinct.values())


def _about_exports(plans: Sequence[Plan], options: ListOptions) -> Iterator[Question]:
    for plan in plans:
        if plan.subscribes and plan.table.layout.blind_spot:
            yield Question(About.FILTERED, plan.table.layout.blind_spot, answered=options.filtered)


def _about_addresses(plans: Sequence[Plan]) -> Iterator[Question]:
    for plan in plans:
        headings = [column.heading for column in plan.table.addresses]
        if len(headings) > 1:
            quoted = listing([f'"{heading}"' for heading in headings], 12)
            cause = f"{plan.name} has addresses under {quoted}."
            yield Question(About.ADDRESS, cause, column=headings[0], headings=headings)


def _about_dates(plans: Sequence[Plan], options: ListOptions) -> Iterator[Question]:
    if date_orders.evident_date_order(plans):
        return
    if date := date_orders.ambiguous_date(plans):
        cause = f"The date {say_value(date)} could be day/month or month/day."
        yield Question(About.DATE_ORDER, cause, answered=options.date_order is not None)


def _about_the_encoding(plans: Sequence[Plan]) -> Iterator[Question]:
    """Yields at most one question, since a wrong encoding would give another address or unknown topics."""
    for plan in plans:
        if not plan.table.file.guessed_encoding:
            continue
        for one in plan.columns:
            text = one.column.profile.beyond_ascii
            if text and one.role in (Role.ADDRESS, Role.KEPT):
                cause = f"{plan.name} is not Unicode. Read as cp1252, it has {say_value(text)}."
                yield Question(About.ENCODING, cause)
                return


def _about_columns(plans: Sequence[Plan], in_ledger: InLedger) -> Iterator[Question]:
    """Yields one question for each heading, since an answer holds for that heading in every table."""
    doubts = [
        *_unclear_columns(plans),
        *_strange_follows(plans, in_ledger),
        *_several_lists(plans),
        *_unread_files(plans),
        *_mistyped_exceptions(plans),
    ]
    by_heading = defaultdict(list)
    for doubt in doubts:
        by_heading[column_key(doubt.about.column.heading)].append(doubt)
    for same_heading in by_heading.values():
        yield _column_question(plans, same_heading)


def _column_question(plans: Sequence[Plan], doubts: Sequence[_Doubt]) -> Question:
    """Joins the doubts about one heading into one question."""
    columns = dict.fromkeys(doubt.about.column for doubt in doubts)
    causes = dict.fromkeys(doubt.cause for doubt in doubts)
    heading = doubts[0].about.column.heading
    return Question(
        About.COLUMN,
        cause=" ".join(causes),
        answered=_is_answered(_in_every_table(plans, heading)),
        column=heading,
        values=values_of([column.profile for column in columns]),
    )


def _in_every_table(plans: Sequence[Plan], heading: str) -> list[ColumnPlan]:
    return [one for plan in plans for one in plan.headed(heading)]


def _unclear_columns(plans: Sequence[Plan]) -> Iterator[_Doubt]:
    for plan in plans:
        if not plan.subscribes:
            continue
        for one in plan.columns:
            heading = one.column.heading
            if one.meaning.role is Role.UNCLEAR:
                cause = _ABOUT_PLACES.get(heading, f'We do not know what the column "{heading}" means.')
                yield _Doubt(one, cause)


def _strange_follows(plans: Sequence[Plan], in_ledger: InLedger) -> Iterator[_Doubt]:
    """Yields a doubt for a lone "Topics" or "Cards" column that names none of ours.

    It may be the owner's own, and would leave people following nothing.
    """
    for plan in plans:
        kept = [one for one in plan.columns if one.meaning.role is Role.KEPT]
        if not plan.subscribes or len(kept) != 1:
            continue
        [one] = kept
        follows = _all_follows(one)
        if follows.everything or in_ledger(follows):
            continue
        name, heading = one.column.name, one.column.heading
        cause = f'The column "{heading}" names none of our {name}. Ignored, everyone gets all the news.'
        yield _Doubt(one, cause)


def _all_follows(one: ColumnPlan) -> Follows:
    """Returns every topic and card that the column's cells name."""
    topics = set[str]()
    cards = set[str]()
    for cell in one.column.profile.values:
        with suppress(InvalidInput):  # such a row is reported later
            stored, _ = read_choices(**{one.column.name: cell})
            follows = Follows.load(stored)
            topics |= follows.topics
            cards |= follows.cards
    return Follows(frozenset(topics), frozenset(cards))


def _several_lists(plans: Sequence[Plan]) -> Iterator[_Doubt]:
    """Yields a doubt for each file or sheet that would subscribe people, if more than one would."""
    lists = [plan for plan in plans if plan.subscribes]
    if len(lists) < 2:
        return
    cause = f"There are {count(len(lists), 'list')}, and one of them may be of people who left."
    lists_in_file = Counter(plan.table.file.member for plan in lists)
    for plan in lists:
        if len(lists_in_file) > 1:
            yield _Doubt(plan.headed(FILE)[0], cause)
        if lists_in_file[plan.table.file.member] > 1:
            yield _Doubt(plan.headed(SHEET)[0], cause)


def _unread_files(plans: Sequence[Plan]) -> Iterator[_Doubt]:
    """Yields a doubt for each file or sheet that gave no addresses, and yet may say who left."""
    has_known_export = any(plan.table.layout is not PLAIN for plan in plans)
    for plan in plans:
        if not _is_unread(plan):
            continue
        name = plan.own_name
        if name.meaning.role is not Role.IGNORED:
            yield _Doubt(name, f"{plan.name} seems to list people who left, and we found no addresses in it.")
        elif not plan.table.file.opened and not has_known_export:
            yield _Doubt(name, "We read only CSV, TSV, text and .xlsx, and another file may say who left.")


def _is_unread(plan: Plan) -> bool:
    """Returns whether the table has content without addresses, and no option leaves it out."""
    if plan.table.addresses or plan.table.file.empty:
        return False
    return not plan.is_left_out


def _mistyped_exceptions(plans: Sequence[Plan]) -> Iterator[_Doubt]:
    """Yields a doubt for each value to leave out that no row has. If mistyped, it would let its rows in."""
    for plan in plans:
        for one in plan.columns:
            if not one.answer.excepted or one.answer.ignored:
                continue
            heading = one.column.heading
            for value in _absent_values(_in_every_table(plans, heading)):
                yield _Doubt(one, f'No row has {say_value(value)} under "{heading}".')


def _absent_values(columns: Sequence[ColumnPlan]) -> list[str]:
    """Returns the values that options leave out, and that none of these columns has."""
    excepted = sorted(columns[0].answer.excepted)
    return [value for value in excepted if not any(one.column.profile.has(value) for one in columns)]


def _is_answered(columns: Sequence[ColumnPlan]) -> bool:
    answer = columns[0].answer
    if answer.ignored:
        return True
    if not answer.values:
        return False
    return not _absent_values(columns)
