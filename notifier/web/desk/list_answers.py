"""Reads an admin's answers about a list from the form, and lays out the columns that they can answer for.

A column has three fields: `column:HEADING` says what to do, `values:HEADING` holds the ticked values, and
`typed:HEADING` holds values that were too many to offer, one to a line.
"""

from collections import defaultdict
from dataclasses import dataclass

from notifier.core.files.written_dates import DateOrder
from notifier.subscribers.lists.column_rules import Role
from notifier.subscribers.lists.import_report import ColumnReport, ImportReport
from notifier.subscribers.lists.list_options import ListOptions, Match, column_key
from notifier.subscribers.lists.open_questions import About, Question
from notifier.subscribers.lists.shown_values import Value, Values, values_of
from notifier.web.request_parts import Form

_DATE_ORDERS: dict[str, DateOrder] = {"dmy": "dmy", "mdy": "mdy"}
_COLUMN_FIELDS = ("column:", "values:", "typed:")
# How many values are offered of a column that we do not ask about, such as one of names.
_MOST_OFFERED = 200


def answers_in(form: Form) -> list[tuple[str, str]]:
    """Returns the fields that hold for one file alone, so that a refused form can carry them on."""
    names = [name for name in form.names() if name.startswith(_COLUMN_FIELDS)]
    names += ["email_column", "filtered"]
    return [(name, value) for name in names for value in form.all(name)]


def options_in(form: Form) -> tuple[ListOptions, dict[str, str]]:
    """Returns the options that the form gives, and an error by field for each answer that contradicts itself.

    Such an answer is left out of the options.
    """
    only: list[Match] = []
    excepted: list[Match] = []
    ignored = []
    errors = {}
    for heading in _headings(form):
        action = form[f"column:{heading}"]
        matches = [Match(heading, value) for value in _chosen_values(form, heading)]
        if error := _contradiction(action, has_values=bool(matches)):
            errors[f"column:{heading}"] = f"{heading}: {error}"
        elif action == "only":
            only += matches
        elif action == "except":
            excepted += matches
        elif action == "ignore":
            ignored.append(heading)
    options = ListOptions(
        email_column=form["email_column"] or None,
        only=only,
        excepted=excepted,
        ignored=ignored,
        filtered=bool(form["filtered"]),
        encoding=form["encoding"].strip() or None,
        date_order=_DATE_ORDERS.get(form["date_order"]),
    )
    return options, errors


def _headings(form: Form) -> list[str]:
    names = [name for name in form.names() if name.startswith(_COLUMN_FIELDS)]
    return sorted({name.partition(":")[2] for name in names})


def _chosen_values(form: Form, heading: str) -> list[str]:
    typed = [line for line in form[f"typed:{heading}"].splitlines() if line.strip()]
    return sorted({*form.all(f"values:{heading}"), *typed})


def _contradiction(action: str, *, has_values: bool) -> str | None:
    """Returns why a column's answer and its ticks do not fit together, or None if they do."""
    needs_values = action in ("only", "except")
    if needs_values and not has_values:
        return "no value is ticked. Tick at least one, or choose another answer."
    if has_values and not needs_values:
        return "a value is ticked. Say whether to leave out its rows or to take only them, or untick it."
    return None


@dataclass(frozen=True)
class ColumnField:
    """One heading as the form shows it. It stands for that column in every file or sheet."""

    heading: str
    # What we ask about it, or else how we read it.
    says: str
    offered: list[Value]
    # The number of rows whose values are not offered, and can be typed instead.
    other_rows: int
    asked: bool
    answered: bool


def column_fields(report: ImportReport, form: Form) -> list[ColumnField]:
    """Returns a field for each heading but the address's, with those that we ask about first."""
    by_heading = defaultdict(list)
    for table in report.tables:
        for column in table.columns:
            by_heading[column_key(column.heading)].append(column)
    asked = []
    for question in report.questions:
        if question.about is About.COLUMN:
            asked.append(_asked_field(question, form))
            by_heading.pop(column_key(question.column), None)
    others = [columns for columns in by_heading.values() if columns[0].role is not Role.ADDRESS]
    return asked + [_other_field(columns, form) for columns in others]


def _asked_field(question: Question, form: Form) -> ColumnField:
    return ColumnField(
        heading=question.column,
        says=question.cause,
        offered=_offered(question.values, form.all(f"values:{question.column}")),
        other_rows=question.values.unlisted,
        asked=True,
        answered=question.answered,
    )


def _other_field(columns: list[ColumnReport], form: Form) -> ColumnField:
    """Returns the field for a heading that we do not ask about, from its column in each table."""
    heading = columns[0].heading
    values = values_of([column.profile for column in columns])
    ticked = form.all(f"values:{heading}")
    # The last two stay on offer, since the commonest value and "anything but a blank" stand there.
    not_offered = set(values.listed[_MOST_OFFERED:-2])
    shortened = Values([value for value in values.listed if value not in not_offered])
    return ColumnField(
        heading=heading,
        says=" or ".join(dict.fromkeys(column.meaning for column in columns)),
        offered=_offered(shortened, ticked),
        other_rows=values.unlisted + sum(value.rows for value in not_offered),
        asked=False,
        answered=True,
    )


def _offered(values: Values, ticked: list[str]) -> list[Value]:
    """Returns the values to offer. A ticked one stays, even if another answer has taken its rows away."""
    listed = {value.option for value in values.listed}
    without_rows = [Value(option, rows=0) for option in ticked if option not in listed]
    return [*without_rows, *values.listed]
