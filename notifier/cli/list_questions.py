"""Puts a list's questions to a person at a terminal, or tells a script which options answer them."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import replace

from notifier.cli.terminal import ask, require_yes, warn
from notifier.core.text import count
from notifier.subscribers.lists.list_options import ANY, ListOptions, Match, same_column
from notifier.subscribers.lists.open_questions import About, Question
from notifier.subscribers.lists.shown_values import Value

_SHOWN = 25
_HOW_TO_ANSWER = (
    'For a column, type the numbers of the values to leave out, such as "1 3". Or type "only" and the '
    'numbers of those to take, "none" to leave out none, or "more" to see every value.'
)


def in_words(questions: Sequence[Question]) -> str:
    """Returns the questions as a script is shown them, each with the options that answer it."""
    paragraphs = []
    for question in questions:
        lines = [*_described(question), fix_for(question)]
        paragraphs.append("\n".join(lines))
    return "\n\n".join(paragraphs)


def fix_for(question: Question) -> str:
    """Returns a sentence that names the options which answer the question."""
    match question.about:
        case About.FILTERED:
            return "If that was done, attest it with --filtered."
        case About.ADDRESS:
            return f"Choose one, as in --email-column {shlex.quote(question.headings[0])}."
        case About.DATE_ORDER:
            return "Say which, with --date-order dmy or --date-order mdy."
        case About.ENCODING:
            return "If that is right, give --encoding cp1252. If not, name another, or save it as UTF-8."
        case About.COLUMN:
            return _fix_for_column(question)


def _fix_for_column(question: Question) -> str:
    named = shlex.quote(f"{question.column}=VALUE")
    fix = f"Answer with --only {named}, --except {named} or --ignore {shlex.quote(question.column)}."
    if any(value.option in ("", ANY) for value in question.values.listed):
        fix += " As VALUE, * is anything but a blank, and nothing is a blank."
    if len(question.values.listed) > _SHOWN:
        fix += " --json lists more values."
    return fix


def _described(question: Question, most: int = _SHOWN) -> list[str]:
    """Returns the cause and a line for each value. Of too many, it gives the first and the last few."""
    lines = [_value_line(number, value) for number, value in enumerate(question.values.listed, 1)]
    if len(lines) > most:
        first, between, last = lines[: most - 3], lines[most - 3 : -2], lines[-2:]
        lines = [*first, f"       … and {count(len(between), 'more value')}", *last]
    if question.values.unlisted:
        lines.append(f"       {count(question.values.unlisted, 'row')} with values too many to list")
    return [question.cause, *lines]


def _value_line(number: int, value: Value) -> str:
    line = f"{number:5}  {value.label(200)}: {count(value.rows, 'row')}"
    if value.rows == 1 and value.example:
        line += f" ({value.example})"
    if value.may_mean_out:
        line += ", who may have left"
    return line


def interview(questions: Sequence[Question], options: ListOptions) -> ListOptions:
    """Shows all questions, then returns the options with every answer. Exits with 1 if one is refused."""
    warn(f"Before anybody is imported, the file raises {count(len(questions), 'question')}.")
    for question in questions:
        warn("\n".join(["", *_described(question)]))
    warn("")
    offers_a_choice = any(map(_is_a_choice_of_values, questions))
    if offers_a_choice:
        warn(_HOW_TO_ANSWER)
    for question in questions:
        options = _ASKERS[question.about](question, options)
    if offers_a_choice:
        warn(f"\nThat is: {_spelled(options)}")
        require_yes("Go on like this?")
    return options


def _is_a_choice_of_values(question: Question) -> bool:
    return len(question.values.listed) > 1


def _ask_about_column(question: Question, options: ListOptions) -> ListOptions:
    """Returns the options with this column ignored, or with the values to take or to leave out.

    It asks until the answer is usable. With only one value, it asks whether to go on, and a no exits with 1.
    """
    heading = question.column
    values = question.values.listed
    # An --except for this column did not settle the question, so the answer replaces it.
    of_other_columns = [one for one in options.excepted if not same_column(one[0], heading)]
    options = replace(options, excepted=of_other_columns)
    ignoring = replace(options, ignored=[*options.ignored, heading])
    if not _is_a_choice_of_values(question):
        require_yes(f"{heading}: go on, and ignore it?")
        return ignoring
    while True:
        words = ask(f"{heading}: leave out which?").lower().replace(",", " ").split()
        if words == ["none"]:
            return ignoring
        if words == ["more"]:
            warn("\n".join(_described(question, most=len(values))))
            continue
        takes_only = words[:1] == ["only"]
        numbers = words[1:] if takes_only else words
        chosen = _matches(question, numbers)
        if not chosen:
            warn(f"The values are numbered from 1 to {len(values)}. {_HOW_TO_ANSWER}")
        elif takes_only:
            return replace(options, only=[*options.only, *chosen])
        else:
            return replace(options, excepted=[*options.excepted, *chosen])


def _matches(question: Question, typed: Sequence[str]) -> list[Match]:
    """Returns the values with these numbers, or none at all if one of the words is not such a number."""
    by_number = {str(number): value for number, value in enumerate(question.values.listed, 1)}
    if not all(word in by_number for word in typed):
        return []
    return [Match(question.column, by_number[word].option) for word in typed]


def _ask_whether_filtered(_question: Question, options: ListOptions) -> ListOptions:
    require_yes("Was the export filtered like that?")
    return replace(options, filtered=True)


def _ask_for_the_address(question: Question, options: ListOptions) -> ListOptions:
    while True:
        typed = ask(f"Take the addresses from which column ({', '.join(question.headings)})?")
        if any(same_column(typed, heading) for heading in question.headings):
            return replace(options, email_column=typed)


def _ask_for_the_date_order(_question: Question, options: ListOptions) -> ListOptions:
    while True:
        typed = ask("Is the day first (dmy) or the month (mdy)?").lower()
        if typed == "dmy":
            return replace(options, date_order="dmy")
        if typed == "mdy":
            return replace(options, date_order="mdy")


def _ask_for_the_encoding(_question: Question, options: ListOptions) -> ListOptions:
    while True:
        if typed := ask("What is the file's encoding (cp1252 if it was read rightly)?"):
            return replace(options, encoding=typed)


_ASKERS: dict[About, Callable[[Question, ListOptions], ListOptions]] = {
    About.COLUMN: _ask_about_column,
    About.FILTERED: _ask_whether_filtered,
    About.ADDRESS: _ask_for_the_address,
    About.DATE_ORDER: _ask_for_the_date_order,
    About.ENCODING: _ask_for_the_encoding,
}


def _spelled(options: ListOptions) -> str:
    """Returns the answers as options, so that they can be checked, and given to a script."""
    words = []
    for flag, matches in (("--only", options.only), ("--except", options.excepted)):
        for column, value in matches:
            words += [flag, f"{column}={value}"]
    for column in options.ignored:
        words += ["--ignore", column]
    single = {
        "--email-column": options.email_column,
        "--date-order": options.date_order,
        "--encoding": options.encoding,
    }
    for flag, given in single.items():
        if given:
            words += [flag, given]
    if options.filtered:
        words.append("--filtered")
    return shlex.join(words)
