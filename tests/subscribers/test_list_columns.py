"""What a list's columns are taken for."""

import random
import string

import pytest

from notifier.common.errors import InvalidInput
from notifier.subscribers.lists.report import Unsettled
from tests.support.lists import reasons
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
    ],
    ids=lambda column: column[0],
)
def test_an_unclear_column_imports_nobody_until_an_option_settles_it(empty, column):
    heading, ann, bob = column
    with pytest.raises(Unsettled, match=f'"{heading}".*--only.*--except.*--ignore'):
        empty.import_list(two_rows(*column))
    assert empty.statuses() == {}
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
    assert '("yes" 1, "no" 1)' in result.err


def test_a_slip_in_an_option_settles_nothing(empty):
    text = two_rows("Newsletter", "yes", "no")
    with pytest.raises(Unsettled):
        empty.import_list(text, excepted=["Newsletter=false"])
    with pytest.raises(InvalidInput, match='Did you mean "Newsletter"'):
        empty.import_list(text, ignored=["Newsleter"])
    with pytest.raises(InvalidInput, match='No row has "true"'):
        empty.import_list(text, only=["Newsletter=true"])
    assert empty.statuses() == {}


@pytest.mark.parametrize(
    "column", [("配信停止", "", "はい"), ("Peruttu", "ei", "kyllä"), ("Accepts SMS", "no", "yes")]
)
def test_any_other_column_with_few_values_is_shown_with_its_counts(empty, column):
    [warning] = empty.import_list(two_rows(*column)).warnings
    assert f'"{column[0]}"' in warning
    assert f'"{column[2]}" 1' in warning
    assert empty.readers() == [ANN, BOB]


def test_names_and_other_columns_that_sort_nobody_draw_no_warning(empty):
    rows = [
        f"r{n}@example.org,Reader {n},{n * 7},2024-01-{n % 28 + 1:02},https://example.org/unsubscribe/{n}"
        for n in range(60)
    ]
    report = empty.import_list("\n".join(["email,Nimi,Score,Created,Unsubscribe link", *rows]))
    assert (report.added, report.warnings) == (60, [])
    assert report.tables[0].in_words()[-1] == "  Ignored: Nimi, Score, Created, Unsubscribe link"


def test_a_note_that_speaks_of_leaving_keeps_its_row_out(empty):
    rows = [f"r{n}@example.org,met at fair {n}" for n in range(1500)]
    report = empty.import_list("\n".join(["email,Notes", *rows, f"{BOB},asked us to unsubscribe him"]))
    assert (report.added, [row.held for row in report.skipped]) == (1500, [BOB])


def test_with_a_column_for_each_of_several_lists_we_ask(pack):
    text = f"email,Weekly,Offers\n{ANN},subscribed,unsubscribed\n{BOB},unsubscribed,subscribed"
    with pytest.raises(Unsettled):
        pack.import_list(text)
    pack.import_list(text, only=["Weekly=subscribed"], ignored=["Offers"])
    assert pack.statuses() == {ANN: "active"}


def test_only_picks_a_segment_but_never_overrules_an_opt_out(empty):
    rows = [f"{ANN},A,active", f"{ANN},B,active", f"{BOB},A,active", f"{BOB},B,unsubscribed", f"{CAT},A,cold"]
    text = "\n".join(["email,Group,status", *rows])
    empty.import_list(text, only=["Group=A"])
    assert empty.statuses() == {ANN: "active"}
    empty.import_list(text, only=["status=cold", "status=unsubscribed"])
    assert empty.readers() == [ANN, CAT]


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
    report = empty.import_list(text)
    assert (report.layouts, report.warnings) == ([layout], [])
    assert empty.subscriber(ANN).consented_at.isoformat() == "2025-05-06T07:08:09+00:00"


def test_among_several_columns_of_addresses_we_ask(empty):
    text = f"Work,Home\n{ANN},{BOB}"
    with pytest.raises(Unsettled, match=r'"Work" and "Home".*--email-column'):
        empty.import_list(text)
    empty.import_list(text, email_column="home")
    assert empty.readers() == [BOB]


def test_no_renaming_or_reordering_of_an_opt_out_column_subscribes_a_leaver_in_silence(empty):
    chance = random.Random(12)
    known = [
        "Unsubscribed",
        "Name",
        "ID",
        "Phone",
        "Notes",
        "Source",
        "Created",
        "State",
        "Tier",
        "Link",
        "Type",
    ]
    pairs = [
        ("", "yes"),
        ("no", "yes"),
        ("0", "1"),
        ("FALSE", "TRUE"),
        ("", "x"),
        ("ei", "kyllä"),
        ("", "退会"),
    ]
    pairs += [("", "2025-05-{:02}"), ("subscribed", "unsubscribed"), ("active", "gone")]
    for trial in range(300):
        letters = chance.choice([string.ascii_letters, "абвгдежз", "配信停止解除", "éßø ?_-"])
        invented = "".join(chance.choices(letters, k=chance.randint(2, 12))).strip() + "q"
        heading = chance.choice([invented, chance.choice(known), f"{chance.choice(known)} {invented}"])
        (stays, left), size = chance.choice(pairs), chance.choice([3, 4, 10, 40])
        leavers = set(chance.sample(range(size), chance.randint(1, size - 1)))
        rows = [
            [f"t{trial}r{n}@example.org", f"N{n}", left.format(n % 28 + 1) if n in leavers else stays]
            for n in range(size)
        ]
        order = chance.sample(range(3), 3)
        text = "\n".join(",".join(row[at] for at in order) for row in [["email", "Surname", heading], *rows])
        try:
            report = empty.import_list(text)
        except Unsettled as refusal:
            said, out = [refusal.cause], {row[0] for row in rows}
        else:
            said, out = report.warnings, {row.held for row in report.skipped}
        assert {rows[n][0] for n in leavers} <= out or any(
            f'"{" ".join(heading.split())}"' in one for one in said
        ), text


def test_settling_one_column_does_not_cancel_an_opt_out_in_another(pack):
    text = f"Email,Marketing,Unsubscribed from all email\n{ANN},no,true\n{BOB},yes,false"
    pack.import_list(text, only=["Marketing=yes"])
    assert pack.statuses() == {ANN: "unsubscribed", BOB: "active"}


def test_no_reader_is_unsubscribed_for_a_postal_flag_or_a_date_that_their_status_contradicts(pack):
    with pytest.raises(Unsettled, match="Do Not Mail"):
        pack.import_list(f"Email,Do Not Email,Do Not Mail\n{ANN},0,1")
    report = pack.import_list(f"Email,Status,Unsubscribed On\n{ANN},subscribed,2024-01-01")
    assert (report.left_out, pack.readers()) == (1, [ANN])


def test_an_unclear_time_under_a_heading_that_we_only_guess_at_costs_no_reader(empty):
    [warning] = empty.import_list(two_rows("Date subscribed", "03/04/2024", "3 Mar 20244")).warnings
    assert "--date-order" in warning
    assert (empty.readers(), empty.subscriber(ANN).consented_at) == ([ANN, BOB], None)
