"""An admin's answers about a list's columns, which decide who is imported."""

import pytest

from notifier.subscribers.lists.list_options import Match
from notifier.web.desk.list_answers import answers_in, options_in
from notifier.web.request_parts import Form


def answer(action, ticked=(), typed=""):
    ticks = [("values:Status", value) for value in ticked]
    return Form([("column:Status", action), ("typed:Status", typed), *ticks])


@pytest.mark.parametrize(
    ("form", "only", "excepted", "ignored"),
    [
        (answer("only", ["active"]), [Match("Status", "active")], [], []),
        (answer("except", ["left"]), [], [Match("Status", "left")], []),
        (
            answer("except", ["left"], "gone\n \nleft"),
            [],
            [Match("Status", "gone"), Match("Status", "left")],
            [],
        ),
        (answer("ignore"), [], [], ["Status"]),
        (answer(""), [], [], []),
    ],
    ids=["only", "except", "ticked and typed", "ignore", "unanswered"],
)
def test_an_answer_becomes_the_option_that_it_names(form, only, excepted, ignored):
    options, errors = options_in(form)
    assert errors == {}
    assert list(options.only) == only
    assert list(options.excepted) == excepted
    assert list(options.ignored) == ignored


@pytest.mark.parametrize(
    "form",
    [
        answer("only"),
        answer("except"),
        answer("except", typed=" \n"),
        answer("ignore", ["left"]),
        answer("", ["left"]),
    ],
    ids=[
        "only nothing",
        "except nothing",
        "except blank lines",
        "ticked but ignored",
        "ticked but unanswered",
    ],
)
def test_an_answer_that_contradicts_its_ticks_is_an_error_and_settles_nothing(form):
    options, errors = options_in(form)
    assert list(errors) == ["column:Status"]
    assert [*options.only, *options.excepted, *options.ignored] == []


def test_a_refused_form_carries_its_answers_but_not_the_proof_of_a_dry_run():
    form = Form(
        [("column:Status", "ignore"), ("filtered", "on"), ("shown", "signature"), ("action", "import")]
    )
    assert answers_in(form) == [("column:Status", "ignore"), ("filtered", "on")]
