"""What the files, sheets and lines around a list's rows say, and how its bytes are read."""

import pytest

from notifier.core.errors import FileError, InvalidInput
from tests.support.lists import (
    asked_columns,
    open_document,
    open_document_row,
    questions,
    reasons,
    workbook,
    zipped,
)
from tests.support.pack import ANN, BOB, CAT


def test_an_accounts_export_subscribes_only_those_on_its_list(empty):
    head = "Email Address,OPTIN_TIME"
    files = {
        "lists/subscribed_members_export_a1.csv": f"{head}\n{ANN},",
        "lists/nonsubscribed_members_export_a1.csv": f"{head}\n{BOB},",
        "lists/merge_fields.csv": "Name,Tag\nEmail Address,EMAIL\nCity,CITY",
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
    assert asked_columns(pack, f"email\n{ANN}\n{BOB}", name=name) == ["@file"]
    pack.import_list(f"email\n{ANN}\n{BOB}", name=name, ignored=["@file"])
    assert pack.readers() == [ANN, BOB]


def test_several_sheets_are_asked_about_and_one_can_be_left_out(empty):
    content = workbook({"Tilaajat": f"email\n{ANN}\n{BOB}", "Peruneet": f"email\n{BOB}"})
    [question] = questions(empty, content)
    assert [value.option for value in question.values.listed] == ["Peruneet", "Tilaajat"]
    empty.import_list(content, excepted=["@sheet=Peruneet"])
    assert empty.statuses() == {ANN: "active"}


def test_a_list_beside_a_known_export_is_asked_about(empty):
    files = {"members.csv": f"Email Address,OPTIN_TIME\n{ANN},\n{BOB},", "peruneet.csv": f"email\n{BOB}"}
    assert asked_columns(empty, zipped(files)) == ["@file"]


def test_choosing_one_sheet_leaves_out_those_whom_another_names_as_leavers(empty):
    everyone = f"email\n{ANN}\n{BOB}"
    sheets = {"News": everyone, "All": f"{everyone}\n{CAT}", "Unsubscribed": f"email\n{BOB}"}
    empty.import_list(workbook(sheets), only=["@sheet=News"])
    assert empty.statuses() == {ANN: "active"}


@pytest.mark.parametrize("name", ["unsubscribed.json", "peruneet.json"])
def test_a_file_that_cannot_be_read_stops_the_import(empty, name):
    content = zipped({"readers.csv": f"email\n{ANN}", name: f'["{ANN}"]'})
    assert asked_columns(empty, content) == ["@file"]
    assert empty.import_list(content, excepted=[f"@file={name}"]).added == 1


def test_ignoring_a_heading_where_it_is_unclear_leaves_it_its_meaning_elsewhere(empty):
    files = {"a.csv": f"email,Status\n{ANN},A", "b.csv": f"email,Status\n{BOB},unsubscribed"}
    empty.import_list(zipped(files), ignored=["Status", "@file"])
    assert empty.statuses() == {ANN: "active", BOB: "unsubscribed"}


def test_hidden_rows_and_sheets_subscribe_nobody_unless_that_is_asked_for(empty):
    content = workbook(
        {"A": f"\nemail\n{ANN}\n{BOB}", "B": f"email\n{CAT}"}, hidden_rows=[4], hidden_sheets=["B"]
    )
    report = empty.import_list(content)
    assert empty.statuses() == {ANN: "active"}
    assert "hidden" in reasons(report)[4]
    empty.import_list(content, ignored=["@hidden", "@sheet"])
    assert empty.readers() == [ANN, BOB, CAT]


def test_a_hidden_row_of_an_open_document_subscribes_nobody(empty):
    gap = '<table:table-row table:number-rows-repeated="2"><table:table-cell/></table:table-row>'
    hidden = open_document_row(BOB, 'table:visibility="filter"')
    rows = [gap, open_document_row("email"), gap, hidden, open_document_row(ANN)]
    assert "hidden" in reasons(empty.import_list(open_document(rows), name="l.ods"))[6]
    assert empty.readers() == [ANN]


@pytest.mark.parametrize(
    ("text", "ignored", "readers"),
    [
        (f"{ANN} Ann Lee\n{BOB} Bob Ray\n{CAT}", ["after the address"], [ANN, BOB, CAT]),
        (f"ann@example\nbob at example.org\n{CAT}", [], [CAT]),
        (f"{ANN}\n#{BOB}\n{CAT} (do not mail)", [], [ANN]),
        (f"{ANN}\nUnsubscribed:\n{CAT}", ["@title"], [ANN]),
        (f"Ann,{ANN},\nBob,{BOB},unsubscribed\nCat,{CAT},", ["column 1"], [ANN, CAT]),
    ],
    ids=["names", "mistyped", "remarks", "section", "columns"],
)
def test_without_a_header_every_row_is_subscribed_or_explained(empty, text, ignored, readers):
    report = empty.import_list(text, ignored=ignored)
    assert (report.rows, len(reasons(report)), empty.readers()) == (3, 3 - len(readers), readers)


@pytest.mark.parametrize(
    ("text", "column"),
    [
        (f"{ANN},1\n{BOB},0", "column 2"),
        (f"People who opted out\nemail\n{BOB}", "@title"),
        (f"Name,Removed emails\nBob,{BOB}", "@title"),
    ],
)
def test_flags_without_a_heading_and_a_title_about_leaving_are_asked_about(empty, text, column):
    assert asked_columns(empty, text) == [column]


@pytest.mark.parametrize("title", ["Peruneet:", "# Peruneet", "\nPeruneet", "Unsubscribed:"])
def test_a_title_among_the_rows_is_asked_about_in_any_language(empty, title):
    text = f"email\n{ANN}\n{title}\n{BOB}"
    assert asked_columns(empty, text) == ["@title"]
    empty.import_list(text, excepted=[f"@title={title}"])
    assert empty.readers() == [ANN]


def test_a_title_above_all_rows_and_a_total_below_them_raise_no_question(empty):
    empty.import_list(f"Our readers\n\nemail\n{ANN}\n\nTotal:\n1")
    assert empty.readers() == [ANN]


@pytest.mark.parametrize(("encoding", "name"), [("cp1250", "Šťastný Łukasz"), ("shift_jis", "山田　太郎")])
def test_the_encoding_of_a_dropped_column_does_not_matter(empty, encoding, name):
    report = empty.import_list(f"email,name\n{ANN},{name}".encode(encoding))
    assert (empty.readers(), report.warnings) == ([ANN], [])


@pytest.mark.parametrize(("encoding", "domain"), [("cp1251", "пример"), ("shift_jis", "日本語")])
def test_an_address_in_another_encoding_is_asked_about_until_that_is_named(empty, encoding, domain):
    content = f"email\nann@{domain}.example.org".encode(encoding)
    assert [question.about for question in questions(empty, content)] == ["encoding"]
    assert empty.import_list(content, encoding=encoding).warnings == []
    assert empty.readers() == [f"ann@{domain.encode('idna').decode()}.example.org"]
    with pytest.raises(InvalidInput, match="not an encoding"):
        empty.import_list(content, encoding="klingon")


def test_kept_text_that_is_not_unicode_is_asked_about_however_late_it_comes(empty):
    rows = [f"Zoë <r{number}@example.org>,{'x' * 20}{number}" for number in range(2500)]
    content = "\n".join(["email,name", *rows, "zoë@example.org,Z"]).encode("cp1252")
    [question] = questions(empty, content)
    assert '"zoë@example.org"' in question.cause
    assert empty.import_list(content, encoding="cp1252").added == 2501


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("l.json", f'[{{"email": "{ANN}"}}]', "is JSON"),
        ("-", f'{{"email": "{ANN}"}},' * 200_000, "line 1, is over 4 MB long"),
        ("l.csv", f"{ANN}," * 5000, "5,001 columns"),
    ],
    ids=["json", "one line", "one row"],
)
def test_a_large_file_that_is_no_table_is_refused_with_the_cause(empty, name, content, cause):
    with pytest.raises(FileError, match=cause):
        empty.import_list(content, name=name)


def test_no_sample_export_subscribes_anyone_who_is_out(new_pack, corpus):
    only_ann = ["shopify.csv", "mautic.csv", "question.csv", "member-status.csv", "mailchimp-account.zip"]
    only_ann += [
        "zip-folders.zip",
        "sheets.xlsx",
        "mailchimp-german.csv",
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
    assert asked_columns(empty, workbook(sheets)) == ["@sheet"]
    empty.import_list(workbook(sheets), ignored=["@sheet"], excepted=["@sheet=Removed"])
    assert empty.statuses() == {ANN: "active", BOB: "unsubscribed"}
