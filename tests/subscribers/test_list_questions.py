"""How a script and a terminal meet a list's questions, and that no marked row gets past them."""

import random
import string
from contextlib import suppress

import pytest
import typer

from notifier.cli.list_questions import interview
from notifier.subscribers.lists.import_report import Unsettled
from notifier.subscribers.lists.list_options import ListOptions
from tests.support.lists import numbered, questions, workbook, zipped
from tests.support.pack import ANN, BOB, CAT
from tests.support.samples import sample

ALPHABETS = (string.ascii_letters, "абвгдежзик", "配信停止解除退会", "éßøłčğ")


def run(pack, text, *flags, code=0):
    (pack.folder / "l.csv").write_text(text, "utf-8")
    return pack.cli("subscribers", "import", pack.folder / "l.csv", "--consented", *flags, code=code)


@pytest.mark.parametrize("flags", [(), ("--yes",), ("--dry-run",), ("--filtered",)])
def test_a_script_imports_nothing_while_a_status_in_another_language_is_unanswered(empty, flags):
    text = numbered("Tila", ["tilaa"] * 30 + ["perunut"] * 2)
    shown = run(empty, text, *flags, code=1).err
    assert empty.statuses() == {}
    assert shown.index('"perunut": 2 rows') < shown.index('"tilaa": 30 rows')
    assert "--only Tila=VALUE, --except Tila=VALUE or --ignore Tila" in shown
    assert run(empty, text, "--except", "Tila=perunut").err == ""
    assert len(empty.readers()) == 30


def test_a_script_imports_nothing_while_notes_are_unanswered(empty):
    text = numbered("Notes", [""] * 30 + ["Bakes", "no longer wants it"])
    assert '"no longer wants it": 1 row (line 33, r31@example.org)' in run(empty, text, code=1).err
    assert empty.statuses() == {}
    run(empty, text, "--except", "Notes=no longer wants it")
    assert len(empty.readers()) == 31


def test_a_harmless_list_in_another_language_imports_without_a_word(empty):
    text = numbered("Etunimi ja sukunimi,Jäsennumero", [f"Aino Virta{n},{n + 100}" for n in range(30)])
    assert run(empty, text).err == ""
    assert len(empty.readers()) == 30


def test_a_residents_columns_are_asked_about_like_any_other_with_no_claim_about_consent(empty):
    text = f"Email,Block,Parking permit,Floor\n{ANN},A,yes,1\n{BOB},B,no,2"
    causes = [question.cause for question in questions(empty, text)]
    headings = ("Block", "Parking permit", "Floor")
    assert causes == [f'We do not know what the column "{heading}" means.' for heading in headings]
    assert not any(word in run(empty, text, code=1).err for word in ("consent", "leaving", "left"))


@pytest.fixture
def typing(monkeypatch, capsys):
    """Types these lines at the prompts. Returns a list that gets what was shown before each."""

    def start(*lines):
        shown, left = [], list(lines)

        def read_line():
            shown.append(capsys.readouterr().err)
            if not left:
                raise EOFError
            return left.pop(0)

        monkeypatch.setattr("builtins.input", read_line)
        return shown

    return start


THREE_QUESTIONS = (
    f"Email,Tila,Block,confirmed_at\n{ANN},tilaa,A,03/04/2026\n{BOB},perunut,A,03/04/2026\n"
    f"{CAT},tilaa,B,03/04/2026"
)


@pytest.mark.parametrize("first_answer", [["1"], ["only 2"], ["", "y", "3", "only", "more", "1"]])
def test_a_terminal_shows_all_questions_before_it_takes_the_first_answer(empty, typing, first_answer):
    asked = questions(empty, THREE_QUESTIONS)
    shown = typing(*first_answer, "none", "dmy", "y")
    options = interview(asked, ListOptions())
    assert all(text in shown[0] for text in ('"Tila"', '"Block"', "day/month"))
    assert "--ignore Block --date-order dmy" in shown[-1]
    matches = {name: list(map("=".join, getattr(options, name))) for name in ("only", "excepted")}
    empty.import_list(THREE_QUESTIONS, **(vars(options) | matches))
    assert empty.readers() == [ANN, CAT]


@pytest.mark.parametrize("lines", [["1"], ["1", "none", "dmy", ""]], ids=["end of input", "no"])
def test_a_terminal_stops_with_1_unless_every_answer_is_given(empty, typing, lines):
    asked = questions(empty, THREE_QUESTIONS)
    typing(*lines)
    with pytest.raises(typer.Exit) as stop:
        interview(asked, ListOptions())
    assert stop.value.exit_code == 1


class MarkedList:
    """A random list in which some rows are marked, in words that nobody knows."""

    def __init__(self, chance, number):
        self.chance, self.letters = chance, chance.choice(ALPHABETS)
        size = chance.choice([2, 3, 10, 25, 60])
        self.emails = [f"t{number}r{row}@example.org" for row in range(size)]
        self.marked = set(chance.sample(self.emails, chance.choice([1, chance.randint(1, size)])))

    def word(self):
        return "".join(self.chance.choices(self.letters, k=self.chance.randint(5, 10)))

    def sentence(self):
        return " ".join(self.word() for _ in range(self.chance.randint(5, 8)))

    def date(self):
        return (
            f"20{self.chance.randint(10, 25)}-{self.chance.randint(1, 12):02}-{self.chance.randint(1, 28):02}"
        )

    def marking(self):
        """Returns what makes the cell of a row that stays, and what makes that of a marked one."""
        stays, mark = self.word(), self.word()
        groups = [self.word() for _ in range(5)]
        return self.chance.choice(
            [
                (lambda: stays, lambda: mark),
                (lambda: "", lambda: mark),
                (lambda: stays, lambda: ""),
                (lambda: self.chance.choice(groups), lambda: mark),
                (lambda: "", self.date),
                (self.date, self.date),
                (lambda: "", self.sentence),
                (self.word, self.sentence),
                (lambda: "0", lambda: "1"),
                (lambda: "yes", lambda: "no"),
            ]
        )

    def in_a_column(self):
        stays, mark = self.marking()
        rows = [["email", "Surname", self.word(), "status"]]
        for email in self.emails:
            cell = mark() if email in self.marked else stays()
            rows.append([email, self.word(), cell, "active"])
        if not any(row[2] for row in rows[1:]):
            self.marked = set()
        order = self.chance.sample(range(4), 4)
        separator = self.chance.choice(",;\t")
        return "\n".join(separator.join(row[at] for at in order) for row in rows)

    def tables(self):
        return ["\n".join(["email", *emails]) for emails in (self.emails, sorted(self.marked))]

    def in_a_file(self):
        return zipped({f"{self.word()}.csv": table for table in self.tables()})

    def in_a_sheet(self):
        return workbook({self.word(): table for table in self.tables()})

    def under_a_title(self):
        return "\n".join(["email", *self.emails, f"{self.word()}:", *sorted(self.marked)])


def test_no_marked_row_is_subscribed_without_an_answer(empty):
    chance = random.Random(16)
    marked = set()
    for number in range(sample(usual=100, thorough=400)):
        trial = MarkedList(chance, number)
        ways = [trial.in_a_column, trial.in_a_file, trial.in_a_sheet, trial.under_a_title]
        [write] = chance.choices(ways, weights=[20, 1, 1, 1])
        with suppress(Unsettled):
            empty.import_list(write())
        marked |= trial.marked
    assert marked.isdisjoint(empty.statuses())


def test_leaving_out_the_marks_as_they_are_offered_subscribes_exactly_the_others(empty):
    chance = random.Random(17)
    others = set()
    for number in range(sample(usual=10, thorough=40)):
        trial = MarkedList(chance, number)
        heading, stays, mark = trial.word(), trial.word(), trial.word()
        rows = [f"{email},{mark if email in trial.marked else stays}" for email in trial.emails]
        text = "\n".join([f"email,{heading}", *rows])
        [question] = questions(empty, text)
        assert mark in [value.option for value in question.values.listed]
        empty.import_list(text, excepted=[f"{question.column}={mark}"])
        others |= set(trial.emails) - trial.marked
    assert set(empty.readers()) == others
