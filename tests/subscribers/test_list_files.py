"""What the files, sheets and lines around a list's rows say, and how its bytes are read."""

import pytest

from notifier.common.errors import InvalidInput
from notifier.subscribers.lists.report import Unsettled
from tests.support.lists import reasons, workbook, zipped
from tests.support.pack import ANN, BOB, CAT


def test_an_accounts_export_subscribes_only_those_on_its_list(empty):
    head = "Email Address,OPTIN_TIME"
    files = {
        "lists/subscribed_members_export_a1.csv": f"{head}\n{ANN},",
        "lists/nonsubscribed_members_export_a1.csv": f"{head}\n{BOB},",
        "lists/merge_fields.csv": "Name,Tag\nCity,CITY",
        "granular_activity/opens/1.csv": f"Timestamp,Email\n2024-03-03,{CAT}\n2024-03-03,{ANN}",
        "logo.png": b"\x89PNG\0",
    }
    report = empty.import_list(zipped(files), name="account.zip")
    assert empty.statuses() == {ANN: "active"}
    assert [one.taken_for for one in report.tables] == [
        "list",
        "leavers",
        "not-read",
        "passed-over",
        "not-read",
    ]
    assert (report.rows, report.left_out) == (4, 3)


@pytest.mark.parametrize(
    "content",
    [
        zipped(
            {"subscribed/members.csv": f"email\n{ANN}\n{BOB}", "unsubscribed/members.csv": f"email\n{BOB}"}
        ),
        zipped({"readers.csv": f"email\n{ANN}\n{BOB}", "Blacklist2025.txt": BOB}),
        zipped({"readers.csv": f"email\n{ANN}\n{BOB}", "optOuts.xlsx": workbook({"Sheet1": BOB})}),
        workbook({"Readers": f"email\n{ANN}\n{BOB}", "Do not mail": f"email\n{BOB}"}),
    ],
    ids=["folder", "text", "packed-xlsx", "sheet"],
)
def test_a_name_that_plainly_says_they_left_suppresses_them(empty, content):
    empty.import_list(content)
    assert empty.statuses() == {ANN: "active", BOB: "unsubscribed"}


@pytest.mark.parametrize("name", ["list_cleaned.csv", "readers without unsubscribed.csv", "Sperrliste.csv"])
def test_a_name_that_could_mean_either_is_asked_about(pack, name):
    with pytest.raises(Unsettled, match="--ignore @file"):
        pack.import_list(f"email\n{ANN}\n{BOB}", name=name)
    pack.import_list(f"email\n{ANN}\n{BOB}", name=name, ignored=["@file"])
    assert pack.readers() == [ANN, BOB]


def test_several_sheets_of_readers_draw_a_warning_and_one_can_be_left_out(empty, new_pack):
    content = workbook({"Tilaajat": f"email\n{ANN}\n{BOB}", "Peruneet": f"email\n{BOB}"})
    [warning] = new_pack().import_list(content).warnings
    assert "--except @sheet=Peruneet" in warning
    assert empty.import_list(content, excepted=["@sheet=Peruneet"]).warnings == []
    assert empty.statuses() == {ANN: "active"}


def test_a_file_of_leavers_that_cannot_be_read_stops_the_import(empty):
    content = zipped({"readers.csv": f"email\n{ANN}", "unsubscribed.json": f'["{ANN}"]'})
    with pytest.raises(Unsettled, match="--except @file=unsubscribed"):
        empty.import_list(content)
    assert empty.import_list(content, excepted=["@file=unsubscribed.json"]).added == 1


def test_hidden_rows_and_sheets_subscribe_nobody_unless_that_is_asked_for(empty):
    content = workbook(
        {"A": f"\nemail\n{ANN}\n{BOB}", "B": f"email\n{CAT}"}, hidden_rows=[4], hidden_sheets=["B"]
    )
    report = empty.import_list(content)
    assert (empty.statuses(), len(report.warnings)) == ({ANN: "active"}, 2)
    assert "hidden" in reasons(report)[4]
    empty.import_list(content, ignored=["@hidden"])
    assert empty.readers() == [ANN, BOB, CAT]


@pytest.mark.parametrize(
    ("text", "readers"),
    [
        (f"{ANN} Ann Lee\n{BOB} Bob Ray\n{CAT}", [ANN, BOB, CAT]),
        (f"ann@example\nbob at example.org\n{CAT}", [CAT]),
        (f"{ANN}\n#{BOB}\n{CAT} (do not mail)", [ANN]),
        (f"{ANN}\nUnsubscribed:\n{CAT}", [ANN]),
        (f"Ann,{ANN},\nBob,{BOB},unsubscribed\nCat,{CAT},", [ANN, CAT]),
    ],
    ids=["names", "mistyped", "remarks", "section", "columns"],
)
def test_without_a_header_every_row_is_subscribed_or_explained(empty, text, readers):
    report = empty.import_list(text)
    assert (report.rows, len(report.skipped), empty.readers()) == (3, 3 - len(readers), readers)


@pytest.mark.parametrize("text", [f"{ANN},1\n{BOB},0", f"People who opted out\nemail\n{BOB}"])
def test_flags_without_a_heading_and_a_title_about_leaving_are_asked_about(empty, text):
    with pytest.raises(Unsettled):
        empty.import_list(text)


@pytest.mark.parametrize(("encoding", "name"), [("cp1250", "Šťastný Łukasz"), ("shift_jis", "山田　太郎")])
def test_the_encoding_of_a_dropped_column_does_not_matter(empty, encoding, name):
    report = empty.import_list(f"email,name\n{ANN},{name}".encode(encoding))
    assert (empty.readers(), report.warnings) == ([ANN], [])


@pytest.mark.parametrize(("encoding", "domain"), [("cp1251", "пример"), ("shift_jis", "日本語")])
def test_an_address_in_another_encoding_is_reported_until_that_is_named(empty, encoding, domain):
    content = f"email\nann@{domain}.example.org".encode(encoding)
    assert "--encoding" in reasons(empty.import_list(content))[2]
    assert empty.import_list(content, encoding=encoding).warnings == []
    assert empty.readers() == [f"ann@{domain.encode('idna').decode()}.example.org"]
    with pytest.raises(InvalidInput, match="not an encoding"):
        empty.import_list(content, encoding="klingon")


def test_kept_text_that_was_not_unicode_draws_a_warning_however_late_it_comes(empty):
    rows = [f"r{number}@example.org,{'x' * 200}{number}" for number in range(400)]
    [warning] = empty.import_list(
        "\n".join(["email,name", *rows, "zoë@example.org,Z"]).encode("cp1252")
    ).warnings
    assert '"zoë@example.org"' in warning
    assert "--encoding" in warning


def test_no_sample_export_subscribes_anyone_who_is_out(new_pack, corpus):
    only_ann = ["shopify.csv", "mautic.csv", "question.csv", "member-status.csv", "mailchimp-account.zip"]
    only_ann += [
        "zip-folders.zip",
        "sheets.xlsx",
        "mailchimp-german.csv",
        "google-contacts.csv",
        "cp1250.csv",
    ]
    for name in [f"list-{one}" for one in (*only_ann, "shift_jis.csv")]:
        pack = new_pack()
        pack.import_list((corpus / "inputs" / name).read_bytes(), name=name)
        assert pack.readers() == [ANN], name


def test_settling_one_sheets_name_leaves_the_others_their_meaning(empty):
    sheets = {
        "Cleaned": f"email\n{ANN}\n{BOB}\n{CAT}",
        "Unsubscribed": f"email\n{BOB}",
        "Removed": f"Who\n{CAT}",
    }
    with pytest.raises(Unsettled, match="--except @sheet=Removed"):
        empty.import_list(workbook(sheets))
    empty.import_list(workbook(sheets), ignored=["@sheet"], excepted=["@sheet=Removed"])
    assert empty.statuses() == {ANN: "active", BOB: "unsubscribed"}
