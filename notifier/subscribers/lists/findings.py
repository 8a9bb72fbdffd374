"""Puts into words what the plans leave open, with the options that would settle it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from notifier.common.text import count, listing, one_line, shorten
from notifier.subscribers.lists.columns import Role
from notifier.subscribers.lists.options import ANY, spelled
from notifier.subscribers.lists.origins import FILE, HIDDEN, SHEET, TITLE
from notifier.subscribers.lists.plan import Column, Plan
from notifier.subscribers.lists.survey import Profile

_SHOWN = 12
_WHAT = {FILE: "the name", SHEET: "the sheet's name", TITLE: "the title"}


@dataclass(frozen=True)
class Finding:
    """What we saw, and what to do about it. With a `column`, the fix is an option that names it."""

    cause: str
    fix: str = ""
    column: str = ""

    def __str__(self) -> str:
        return f"{self.cause} {self.fix}".strip()


def unsettled(plans: Sequence[Plan]) -> list[Finding]:
    """What must be answered before anybody is imported."""
    found = []
    for plan in plans:
        unread = not (plan.candidates or plan.found.table.empty or plan.left_out)
        if unread and any(one.role is Role.LEAVING for one in plan.origins):
            cause = f"{plan.name} seems to list people who left, and we found no addresses in it."
            found.append(
                Finding(
                    cause,
                    f"Save it as CSV, or go without it: {_pick(plan, '--except')}.",
                    _origin(plan).heading,
                )
            )
        if not (plan.subscribes or plan.not_the_list):
            continue
        if len(plan.candidates) > 1 and plan.subscribes:
            headings = listing([f'"{one.heading}"' for one in plan.candidates], _SHOWN)
            fix = f"Choose one, as in {spelled('--email-column', plan.candidates[0].heading)}."
            found.append(
                Finding(f"{plan.name} has addresses under {headings}.", fix, plan.candidates[0].heading)
            )
        found += [
            _about(plan, column, "seems to be about consent or leaving, but does not plainly say who is out")
            for column in (plan.columns if plan.subscribes else plan.origins)
            if column.role is Role.UNCLEAR and not column.settled
        ]
    return found


def doubts(plans: Sequence[Plan]) -> list[Finding]:
    """What a person should look at, and a script is warned of."""
    found = [
        _about(plan, column, "may say who is out, in words that we do not know")
        for plan in plans
        for column in (plan.columns if plan.subscribes else ())
        if (column.role is Role.DOUBTFUL or column.meaning.doubtful) and not column.settled
    ]
    lists = [plan for plan in plans if plan.subscribes and not any(one.only for one in plan.origins)]
    if len(lists) > 1:
        names = listing([f"{plan.name} ({count(plan.found.size, 'row')})" for plan in lists], _SHOWN)
        fix = f"If one is not, leave it out, as in {_pick(lists[-1], '--except')}."
        found.append(
            Finding(f"Each of these is taken for readers: {names}.", fix, _origin(lists[-1]).heading)
        )
    return found


def notes(plans: Sequence[Plan]) -> Iterator[Finding]:
    """Warnings about whole tables, and about options that did nothing."""
    yield from dict.fromkeys(Finding(plan.layout.warning) for plan in plans if plan.layout.warning)
    if unread := [plan.name for plan in plans if not (plan.candidates or plan.found.table.empty)]:
        yield Finding(f"Not read, since we found no addresses there: {listing(unread, _SHOWN)}.")
    if others := [plan for plan in plans if plan.not_the_list]:
        cause = f"Not taken for the list: {listing([plan.name for plan in others], _SHOWN)}."
        fix = f"To import one, name it, as in {_pick(others[0], '--only')}."
        yield Finding(cause, fix, _origin(others[0]).heading)
    for plan in plans:
        yield from _about_origins(plan, alone=len(plans) == 1)
    excepting = [column for plan in plans for column in plan.columns if column.excepted]
    working = {one.heading for one in excepting if one.has_any(one.excepted)}
    for heading in sorted({one.heading for one in excepting} - working):
        yield Finding(f'--except left nobody out: no row has such a value under "{heading}".')


def _about_origins(plan: Plan, *, alone: bool) -> Iterator[Finding]:
    for column in plan.origins:
        if column.heading == HIDDEN and column.role is Role.STATUS and not column.settled:
            rows = count(column.profile.values["yes"], "hidden row")
            cause = f"{plan.name} has {rows}, and nobody is subscribed from a hidden row."
            yield Finding(cause, "To count them too: --ignore @hidden.", HIDDEN)
        elif column.role is Role.LEAVING and plan.found.size and not (column.only or plan.all_left):
            cause = f"By its name, {plan.name} lists people who are not readers."
            ignore = Finding(cause, f"If they are: --ignore {column.heading}.", column.heading)
            yield ignore if alone else Finding(cause, "If they are, rename it.")
    if plan.found.table.hidden_rows is None and plan.subscribes:
        cause = f"We cannot see which rows of {plan.name} are hidden, so all of them count."
        yield Finding(cause, "To leave such rows out, save it as .xlsx.")


def shown_values(profile: Profile) -> dict[str, int]:
    """The commonest values with their counts. Dates are counted together, under ANY."""
    if profile.holds_dates:
        return {ANY: profile.rows - profile.values[""], "": profile.values[""]}
    return dict(profile.values.most_common(_SHOWN))


def say_value(value: str) -> str:
    return "any value" if value == ANY else f'"{shorten(one_line(value), 40)}"' if value else "blank"


def _about(plan: Plan, column: Column, seems: str) -> Finding:
    values, ignore = shown_values(column.profile), spelled("--ignore", column.heading)
    if column.heading in _WHAT:
        cause = f"{plan.name}: {_WHAT[column.heading]} {say_value(next(iter(values)))} {seems}."
        return Finding(
            cause,
            f"If these are readers, give {ignore}, and if not, {_pick(plan, '--except')}.",
            column.heading,
        )
    counts = ", ".join(f"{say_value(value)} {number:,}" for value, number in values.items())
    more = ", and others" if sum(values.values()) < column.profile.rows else ""
    only, excepted = (spelled(flag, column.heading, "VALUE") for flag in ("--only", "--except"))
    hint = " For VALUE, * is any value, and nothing is a blank." * ("" in values)
    cause = f'{plan.name}: the column "{column.heading}" {seems} ({counts}{more}).'
    return Finding(cause, f"Settle it with {only}, {excepted} or {ignore}.{hint}", column.heading)


def _origin(plan: Plan) -> Column:
    """The origin that tells this table from the others."""
    return plan.origins[0 if plan.found.table.member or not plan.found.table.sheet else 1]


def _pick(plan: Plan, flag: str) -> str:
    return spelled(flag, _origin(plan).heading, next(iter(_origin(plan).profile.values)))
