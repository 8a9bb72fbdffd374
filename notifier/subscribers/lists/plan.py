"""Decides how each table of a list is read, and finds the questions that only a person can answer."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from notifier.common.errors import InvalidInput
from notifier.common.text import listing, suggestion
from notifier.files.tables import column_name
from notifier.subscribers.lists import columns, origins
from notifier.subscribers.lists.columns import Meaning, Role, Rule
from notifier.subscribers.lists.layouts import ADDRESS_NAMES, PLAIN, WHOLE_FILE, Layout, layout_of
from notifier.subscribers.lists.options import ANY, ListOptions, column_key, value_key, values_for
from notifier.subscribers.lists.origins import FILE, ORIGINS, SHEET
from notifier.subscribers.lists.survey import Profile, Surveyed
from notifier.subscribers.lists.vocabulary import UNKNOWN, YES


@dataclass
class Column:
    heading: str
    # Its place among a row's cells, which are followed by the values of ORIGINS.
    at: int
    profile: Profile
    meaning: Meaning
    # What --only, --except and --ignore say of it.
    only: set[str] = field(default_factory=set)
    excepted: set[str] = field(default_factory=set)
    ignored: bool = False

    @property
    def name(self) -> str:
        return column_name(self.heading)

    @property
    def role(self) -> Role:
        return Role.IGNORED if self.ignored else self.meaning.role

    @property
    def settled(self) -> bool:
        """Whether an option has answered for it. A value that no row has may be a slip, and does not."""
        return self.ignored or bool(self.only) or self.has_any(self.excepted)

    def has_any(self, values: set[str]) -> bool:
        found = set(map(value_key, self.profile.values))
        return bool(values) and (not self.profile.complete or any(matches(values, value) for value in found))

    def leaves_out(self, cell: str) -> str | None:
        """The option that leaves out a row with this cell, if one does."""
        value = value_key(cell)
        return (
            "--except"
            if matches(self.excepted, value)
            else "--only"
            if self.only and not matches(self.only, value)
            else None
        )


@dataclass
class Plan:
    """How one table is read."""

    found: Surveyed
    layout: Layout
    columns: list[Column]
    # Those that could be the address. With none the table is not read, and with several we must ask.
    candidates: list[Column]
    # Why its rows subscribe nobody, if the table as a whole is not the list. Its leavers still count.
    not_the_list: str = ""

    @property
    def name(self) -> str:
        return self.found.table.name

    @property
    def origins(self) -> list[Column]:
        return self.columns[-len(ORIGINS) :]

    @property
    def left_out(self) -> bool:
        """Whether an option leaves out the whole table."""
        return any(all(map(one.leaves_out, one.profile.values)) for one in self.origins if one.profile.values)

    @property
    def all_left(self) -> bool:
        """Whether its columns mark it as a list of people who are out."""
        return any(one.name in WHOLE_FILE and not one.ignored for one in self.columns)

    @property
    def subscribes(self) -> bool:
        """Whether any of its rows could become a subscriber."""
        named_out = any(one.role is Role.LEAVING and not one.only for one in self.origins)
        hidden = self.found.table.hidden and not self.origins[-1].settled
        return bool(self.candidates and self.found.size) and not (
            self.not_the_list or self.left_out or named_out or self.all_left or hidden
        )


def matches(values: set[str], value: str) -> bool:
    return value in values or (bool(value) and ANY in values)


def make_plans(tables: Sequence[Surveyed], upload: str, options: ListOptions) -> list[Plan]:
    """A plan for each table. Raises InvalidInput if an option names what the file does not have."""
    plans = [_plan(found, upload, options) for found in tables]
    for column in (one for plan in plans for one in plan.origins if len(plans) > 1):
        # Ignoring one sheet's name must not disarm the sheet "Unsubscribed" beside it.
        column.ignored &= column.meaning.role is not Role.LEAVING
    _check_options(plans, options)
    best = max((_likeness(plan, options) for plan in plans if plan.subscribes), default=0)
    for plan in plans:
        chosen = any(one.only for one in plan.origins if one.heading in (FILE, SHEET))
        lacking = [name for name, _ in options.only if not _named(plan.columns, name)]
        if plan.subscribes and lacking:
            plan.not_the_list = f'it has no column "{lacking[0]}" for --only'
        elif plan.subscribes and not chosen and _likeness(plan, options) < best:
            plan.not_the_list = "it does not look like the list itself"
    return plans


def _plan(found: Surveyed, upload: str, options: ListOptions) -> Plan:
    # The file's own heading is judged, since a repeated one has been given a number.
    given = [
        text.strip() or heading
        for text, heading in zip([*found.table.headings, ""], found.headings, strict=False)
    ]
    names = list(map(column_name, given))
    layout = layout_of(names)
    own = [
        Column(found.headings[at], at, profile, columns.judge(given[at], profile, layout, names))
        for at, profile in enumerate(found.profiles)
    ]
    candidates = _named(own, options.email_column or "") or _addresses(own, names)
    for column in candidates:
        column.meaning = Meaning(Role.ADDRESS)
    settle = partial(_settle, options)
    _compare([column for column in map(settle, own) if not column.ignored])
    has_status = any(column.role is Role.STATUS for column in own)
    judged = origins.judge(found, upload, candidates[0].heading if candidates else "", has_status=has_status)
    extra = [settle(Column(ORIGINS[at], len(own) + at, *pair)) for at, pair in enumerate(judged)]
    return Plan(found, layout, own + extra, [one for one in candidates if not one.ignored])


def _settle(options: ListOptions, column: Column) -> Column:
    column.only = values_for(options.only, column.heading)
    column.excepted = values_for(options.excepted, column.heading)
    column.ignored = column_key(column.heading) in map(column_key, options.ignored)
    return column


def _named(among: Sequence[Column], heading: str) -> list[Column]:
    return [column for column in among if column_key(column.heading) == column_key(heading)]


def _addresses(own: Sequence[Column], names: Sequence[str]) -> list[Column]:
    holding = [column for column in own if column.profile.holds_addresses]
    for name in ADDRESS_NAMES:
        if named := [column for column in holding or own if names[column.at] == name]:
            return named[:1] if all(one.profile == named[0].profile for one in named) else named
    return holding


def _compare(own: Sequence[Column]) -> None:
    """Mends the meanings that depend on what other columns there are."""
    deciding = [one for one in own if one.role in (Role.STATUS, Role.LEAVING, Role.CONSENT)]
    for column in own:
        others = [one for one in deciding if one is not column]
        meaning = column.meaning
        # With a column for each of several lists, only the owner knows which is this newsletter's.
        if meaning.by_values and any(
            one.meaning.role is Role.STATUS or one.meaning.by_values for one in others
        ):
            column.meaning = replace(meaning, role=Role.UNCLEAR, rule=None)
        elif meaning.role is Role.CONSENT_TIME and meaning.doubtful:
            column.meaning = replace(
                meaning, role=Role.CONSENT_TIME if others else Role.UNCLEAR, doubtful=False
            )
        elif _has_a_twin(column, others):
            column.meaning = Meaning(Role.UNCLEAR)
        elif meaning.role is Role.LEAVING and column.profile.holds_dates and _may_be_past(column, others):
            column.meaning = replace(meaning, rule=partial(_only_skips, meaning.rule))
        elif meaning.role is Role.UNCLEAR and "reason" in column.name and others:
            column.meaning = replace(meaning, role=Role.DOUBTFUL)


def _has_a_twin(column: Column, others: Sequence[Column]) -> bool:
    """Beside "Do Not Email", "Do Not Mail" means post. Beside an opt-in, a blank second one is no refusal."""
    if column_key(column.heading) == "donotmail":
        return bool(_named(others, "Do Not Email"))
    only_ticks = column.role is Role.CONSENT and column.profile.blanks and column.profile.words <= YES
    return bool(only_ticks) and any(one.role is Role.CONSENT for one in others)


def _may_be_past(column: Column, others: Sequence[Column]) -> bool:
    """Beside a status, a date of leaving may belong to someone who came back. beehiiv's is known not to."""
    known = column.name in ("unsubscribed_at", "deleted_at", *WHOLE_FILE)
    return not known and any(one.role is Role.STATUS for one in others)


def _only_skips(rule: Rule | None, cell: str) -> str | None:
    return UNKNOWN if rule and rule(cell) else None


def _likeness(plan: Plan, options: ListOptions) -> int:
    """How surely a table is the list, as against the logs and notes that an export holds beside it."""
    if origins.is_log(plan.found):
        return 0
    if plan.layout is not PLAIN:
        return 3
    return (
        2
        if plan.candidates[0].name in ADDRESS_NAMES or _named(plan.candidates, options.email_column or "")
        else 1
    )


def _check_options(plans: Sequence[Plan], options: ListOptions) -> None:
    every = [column for plan in plans for column in plan.columns]
    headings = list(dict.fromkeys(one.heading for one in every))
    for heading in options.columns():
        if not _named(every, heading):
            own = [f'"{one}"' for one in headings if one not in ORIGINS]
            raise InvalidInput(
                f'The file has no column "{heading}".{suggestion(heading, headings)}',
                f"It has {listing(own, 20)}.",
            )
    for heading, value in options.only:
        if not any(one.has_any(one.only) for one in _named(every, heading)):
            values = list(
                dict.fromkeys(f'"{value}"' for one in _named(every, heading) for value in one.profile.values)
            )
            raise InvalidInput(
                f'No row has "{value}" under "{heading}".', f"Choose among {listing(values, 12)}."
            )
    if not any(plan.candidates for plan in plans):
        raise InvalidInput(
            "No column of the file holds addresses.", "Name the right one with --email-column."
        )
