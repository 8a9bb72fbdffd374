"""What a list's columns are taken for."""

import pytest

from notifier.core.errors import InvalidInput
from tests.support.lists import asked_columns, numbered, questions, reasons
from tests.support.pack import ANN, BOB, CAT


def two_rows(heading, ann, bob):
    return f"Email,{heading}\n{ANN},{ann}\n{BOB},{bob}"


@pytest.mark.parametrize(
    "column",
    [
        ("Unsubscribed?", "", "yes"),
        ("doNotEmail", "0", "TRUE"),
        ("Do Not Email", "", "x"),
        ("Unsubscribed On", "", "2025-05-01"),
        ("Email Opt Out (Y/N)", "N", "Y"),
        ("IS_BOUNCED", "false", "true"),
        ("Abgemeldet", "nein", "ja"),
        ("Accepts Email Marketing", "yes", "no"),
        ("Marketing opt-in", "1", ""),
        ("Marketing Status", "Subscribed", "Never subscribed"),
        ("Member status", "subscribed", "unsubscribed"),
        ("Newsletter", "", "unsubscribed"),
        ("Email Suppressions", "[]", "UNSUBSCRIBE"),
        ("consented_at", "2024-01-02", "no"),
        ("unsubscribed_at", "never", "3 März 2024"),
        ("状態", "subscribed", "Opted out"),
    ],
    ids=lambda column: column[0],
)
def test_a_column_that_plainly_says_who_is_out_is_acted_on(empty, column):
    report = empty.import_list(two_rows(*column))
    assert (empty.readers(), report.warnings) == ([ANN], [])
    assert column[0] in reasons(report)[3]


@pytest.mark.parametrize(
    "column",
    [
        ("Newsletter", "yes", "no"),
        ("GDPR", "1", "0"),
        ("Not unsubscribed", "yes", "no"),
        ("Opt out of partner offers", "no", "yes"),
        ("Unsubscribed", "A", "B"),
        ("Status", "1", "2"),
        ("Member status", "current", "inactive"),
        ("Consent date", "2024-01-02", ""),
        ("Abmeldedatum", "01.02.2024", "03.02.2024"),
        ("Unsubscribe reason", "", "too many mails"),
        ("Einwilligung", "erteilt", "widerrufen"),
        ("配信停止", "", "はい"),
        ("Peruttu", "ei", "kyllä"),
        ("Accepts SMS", "no", "yes"),
        ("Phone", "yes", "no"),
        ("Signed up", "yes", "no"),
        ("Contact", "", "never"),
        ("confirmed_at", "2024-01-02", ""),
    ],
    ids=lambda column: column[0],
)
def test_an_unclear_column_imports_nobody_until_an_option_settles_it(empty, column):
    heading, ann, bob = column
    assert asked_columns(empty, two_rows(*column)) == [heading]
    for option in ({"only": [f"{heading}={ann}"]}, {"excepted": [f"{heading.upper()}={bob.upper()}"]}):
        assert empty.import_list(two_rows(*column), **option).warnings == []
        assert empty.statuses() == {ANN: "active"}
    empty.import_list(two_rows(*column), ignored=[heading])
    assert empty.readers() == [ANN, BOB]


def test_an_unsettled_import_shows_its_values_in_json_and_fails(empty):
    (empty.folder / "l.csv").write_text(two_rows("Newsletter", "yes", "no"))
    result = empty.cli("subscribers", "import", empty.folder / "l.csv", "--consented", "--json", code=1)
    column = result.json()["tables"][0]["columns"][1]
    assert (column["role"], column["values"]) == ("unclear", {"yes": 1, "no": 1})
    [question] = result.json()["unsettled"]
    assert (question["column"], question["values"]) == ("Newsletter", {"yes": 1, "no": 1})
    assert "--only Newsletter=VALUE" in question["fix"]


def test_a_slip_in_an_option_settles_nothing(empty):
    text = two_rows("Newsletter", "yes", "no")
    for excepted in (["Newsletter=false"], ["Newsletter=no", "Newsletter=nope"]):
        [question] = questions(empty, text, excepted=excepted)
        assert "No row has" in question.cause
    with pytest.raises(InvalidInput, match='Did you mean "Newsletter"'):
        empty.import_list(text, ignored=["Newsleter"])
    with pytest.raises(InvalidInput, match='No row has "true"'):
        empty.import_list(text, only=["Newsletter=true"])
    assert empty.statuses() == {}


def test_a_value_to_leave_out_may_be_absent_if_the_column_is_otherwise_ignored(empty):
    options = {"excepted": ["Stav=gone"], "ignored": ["Stav"]}
    empty.import_list(two_rows("Stav", "here", "gone"), **options)
    empty.import_list(f"Email,Stav\n{CAT},here", **options)
    assert empty.readers() == [ANN, CAT]


def test_a_value_is_found_however_many_others_come_before_it(empty):
    text = numbered("Notes", [*(f"note {number}" for number in range(2100)), "gone"])
    [question] = questions(empty, text, excepted=["Notes=goen"])
    assert question.values.unlisted == 101
    assert empty.import_list(text, excepted=["Notes=gone"]).added == 2100


def test_an_asterisk_in_a_cell_is_told_from_any_value(empty):
    text = two_rows("Mark", "*", "gone")
    [question] = questions(empty, text)
    empty.import_list(text, only=[f"Mark={question.values.listed[0].option}"])
    assert empty.readers() == [ANN]


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("Skupina", ["A"] * 40),
        ("Skupina", ["A", "B", "C", "D"] * 10),
        ("Nimi", [f"Reader {number}" for number in range(10)]),
        ("Poznámka", [f"Met at the fair in {1980 + number}" for number in range(40)]),
        ("Poznámka", [f"Plot {number}" for number in range(30)] + [""] * 10),
        ("Notes", [f"Plot {number}" for number in range(40)]),
        ("Datum", [f"{1980 + number}-01-02" for number in range(40)]),
    ],
    ids=["one value", "few values", "too short to tell", "free text", "sparse", "notes", "dates"],
)
def test_any_other_column_is_asked_about(empty, heading, cells):
    assert asked_columns(empty, numbered(heading, cells)) == [heading]


@pytest.mark.parametrize(
    "text",
    [
        f"First name,Last name,Email,Town,Joined\nAnn,Lee,{ANN},Leeds,03/04/2024",
        f"Vorname;Nachname;E-Mail;Ort;\nAnn;Lee;{ANN};Köln;",
        f"Email,City,State,Zip,Anything\n{ANN},Akron,Ohio,44301,",
    ],
)
def test_a_plain_list_of_addresses_and_names_raises_no_question(empty, text):
    assert (empty.import_list(text).questions, empty.readers()) == ([], [ANN])


def test_names_and_other_columns_that_sort_nobody_raise_no_question(empty):
    rows = [
        f"r{n}@example.org,Reader {n},{n * 7},2024-01-{n % 28 + 1:02},https://example.org/unsubscribe/{n}"
        for n in range(60)
    ]
    report = empty.import_list("\n".join(["email,Nimi,Score,Created,Unsubscribe link", *rows]))
    assert (report.added, report.warnings) == (60, [])
    assert report.tables[0].in_words()[-1] == "  Ignored: Nimi, Score, Created, Unsubscribe link"


@pytest.mark.parametrize(("heading", "options"), [("Name", {}), ("Notes", {"ignored": ["Notes"]})])
def test_a_cell_that_speaks_of_leaving_keeps_its_row_out(empty, heading, options):
    text = numbered(heading, [*(f"Eunsub {number}" for number in range(2500)), "Bob (unsubscribed)"])
    report = empty.import_list(text, **options)
    assert (report.added, [row.held for row in report.skipped]) == (2500, ["r2500@example.org"])


def test_a_harmless_value_that_sounds_like_leaving_is_let_in_by_naming_it(empty):
    text = two_rows("Desk", "Sales", "Complaints")
    empty.import_list(text, only=["Desk=*"])
    assert empty.readers() == [ANN]
    empty.import_list(text, only=["Desk=Complaints"])
    assert empty.readers() == [ANN, BOB]


def test_with_a_column_for_each_of_several_lists_we_ask(pack):
    text = f"email,Weekly,Offers\n{ANN},subscribed,unsubscribed\n{BOB},unsubscribed,subscribed"
    assert asked_columns(pack, text) == ["Weekly", "Offers"]
    pack.import_list(text, only=["Weekly=subscribed"], ignored=["Offers"])
    assert pack.statuses() == {ANN: "active"}


def test_only_picks_a_segment_but_never_overrules_an_opt_out(empty):
    rows = [f"{ANN},A,active", f"{ANN},B,active", f"{BOB},A,active", f"{BOB},B,unsubscribed", f"{CAT},A,cold"]
    text = "\n".join(["email,Town,status", *rows])
    empty.import_list(text, only=["Town=A"])
    assert empty.statuses() == {ANN: "active", BOB: "unsubscribed"}
    empty.import_list(text, only=["status=cold", "status=unsubscribed"])
    assert empty.readers() == [ANN, CAT]


def test_a_row_that_an_answer_leaves_out_keeps_out_another_with_its_address(empty):
    empty.import_list(f"email,Stav\n{ANN},here\n{BOB},here\n{BOB},gone", only=["Stav=here"])
    assert empty.statuses() == {ANN: "active"}


def test_buttondowns_states_of_payment_are_readers(empty):
    rows = [f"{kind}@example.org,{kind}" for kind in ("regular", "churned", "churning", "paused", "past_due")]
    assert empty.import_list("\n".join(["email,subscriber_type", *rows])).added == 5


@pytest.mark.parametrize(
    ("text", "layout"),
    [
        (f"Subscriber,Sent,Opens,Clicks,Subscribed\n{ANN},3,1,0,2025-05-06 07:08:09", "MailerLite"),
        (f"Emailadresse,Vorname,OPTIN_TIME\n{ANN},Ann,2025-05-06 07:08:09", "Mailchimp"),
        (f"Our readers\nNom;Courriel;Opt-in date\nAnn;{ANN};2025-05-06 07:08:09", "plain list"),
    ],
)
def test_the_address_is_found_by_its_content(empty, text, layout):
    report = empty.import_list(text, filtered=layout == "MailerLite")
    assert (report.layouts, report.warnings) == ([layout], [])
    assert empty.subscriber(ANN).consented_at.isoformat() == "2025-05-06T07:08:09+00:00"


def test_among_several_columns_of_addresses_we_ask(empty):
    text = f"Work,Home\n{ANN},{BOB}"
    [question] = questions(empty, text)
    assert question.headings == ["Work", "Home"]
    empty.import_list(text, email_column="home")
    assert empty.readers() == [BOB]


def test_settling_one_column_does_not_cancel_an_opt_out_in_another(pack):
    text = f"Email,Marketing,Unsubscribed from all email\n{ANN},no,true\n{BOB},yes,false"
    pack.import_list(text, only=["Marketing=yes"])
    assert pack.statuses() == {ANN: "unsubscribed", BOB: "active"}


def test_no_reader_is_unsubscribed_for_a_postal_flag_or_a_date_that_their_status_contradicts(pack):
    assert asked_columns(pack, f"Email,Do Not Email,Do Not Mail\n{ANN},0,1") == ["Do Not Mail"]
    report = pack.import_list(f"Email,Status,Unsubscribed On\n{ANN},subscribed,2024-01-01")
    assert (report.left_out, pack.readers()) == (1, [ANN])


def test_an_unreadable_time_under_a_heading_that_we_only_guess_at_costs_no_reader(empty):
    text = two_rows("Date subscribed", "2024-04-03", "3 Mar 20244")
    assert asked_columns(empty, text) == ["Date subscribed"]
    empty.import_list(text, ignored=["Date subscribed"])
    assert (empty.readers(), empty.subscriber(ANN).consented_at) == ([ANN, BOB], None)
