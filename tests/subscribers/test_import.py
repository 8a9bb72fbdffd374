import csv
import io

import pytest

from notifier.core.errors import NotifierError
from notifier.core.relay.failure_diagnosis import Report
from notifier.core.states import Feedback, Status
from notifier.store.models import Erased
from notifier.subscribers import leaving, suppression
from notifier.subscribers.list_import import import_list
from tests.support.lists import asked_columns, questions, reasons, workbook, zipped
from tests.support.pack import ANN, BOB, CAT

# In each, Ann is mailable, Bob has left and Cat is neither.
EXPORTS = {
    "Substack": ("active_subscription,expiry,email_disabled", "false,,false", "true,,true", "true,,maybe"),
    "Buttondown": ("subscriber_type,subscription_date", "gifted,", "removed,", "unactivated,"),
    "Ghost": ("subscribed_to_emails,deleted_at", "true,", "true,2024-01-02T03:04:05.000Z", ","),
    "listmonk": ("uuid,attributes,status", '1,"{""a"": 1}",enabled', "2,{},blocklisted", "3,{},disabled"),
    "beehiiv": ("status,tier,unsubscribed_at", "active,,", "active,,2023-03-24 10:23:10 UTC", "invalid,,"),
    "Kit": ("first_name,created_at,status", "A,2026-07-22 14:31:55 UTC,active", "B,,inactive", "C,,cold"),
}


@pytest.mark.parametrize("tool", EXPORTS)
def test_another_tools_export_is_recognised(empty, tool):
    rows = zip(("email", ANN, BOB, CAT), EXPORTS[tool], strict=True)
    report = empty.import_list("\n".join(map(",".join, rows)), filtered=tool in ("listmonk", "Ghost"))
    assert report.layouts == [tool]
    assert empty.statuses() == {ANN: "active", BOB: "unsubscribed"}
    assert [row.line for row in report.skipped] == [3, 4]
    assert (report.without_proof, empty.subscriber(ANN).consented_at) == (1, None)


@pytest.mark.parametrize(
    ("tool", "text"),
    [
        ("listmonk", f"uuid,email,name,attributes,status,created_at\n1,{ANN},Ann,{{}},enabled,2024-01-02"),
        ("Ghost", f"id,email,name,note,subscribed_to_emails,deleted_at,labels\n1,{ANN},Ann,,true,,Import"),
        ("MailerLite", f"Subscriber,Sent,Opens,Clicks,Subscribed\n{ANN},3,1,0,2025-05-06 07:08:09"),
    ],
)
def test_an_export_that_cannot_show_who_left_is_asked_about_first(empty, tool, text):
    (empty.folder / "l.csv").write_text(text)
    command = ("subscribers", "import", empty.folder / "l.csv", "--consented", "--yes")
    refusal = empty.cli(*command, code=1)
    assert (tool in refusal.err, "--filtered" in refusal.err, empty.statuses()) == (True, True, {})
    empty.cli(*command, "--filtered")
    assert empty.readers() == [ANN]


def test_a_known_exports_own_columns_raise_no_question_and_its_owners_do(empty):
    head = "Email Address,First Name,MEMBER_RATING,OPTIN_TIME,TIMEZONE,NOTES,TAGS"
    row = f"{ANN},Ann,2,,europe/prague,Met at the fair in May of last year,vip"
    assert asked_columns(empty, f"{head},Stav\n{row},A") == ["Stav"]
    report = empty.import_list(f"{head}\n{row}\n{BOB},Bob,2,,,,do not contact")
    assert (report.left_out, empty.readers()) == (1, [ANN])


def test_mailchimps_zip_keeps_consent_times_and_leavers_and_drops_the_rest(empty):
    head = "Email Address,First Name,OPTIN_TIME,OPTIN_IP,CONFIRM_TIME,LEID"
    members = [
        f"{ANN},Annabel,2018-02-05 19:00:00,203.0.113.9,2018-02-05 19:28:23,1",
        "dan@example.org,,2019-01-01 00:00:00,,,2",
        f"{BOB},,,,,3",
    ]
    files = {
        "subscribed_members_export_1.csv": "\n".join([head, *members]),
        "b.csv": f"{head},UNSUB_TIME\n{BOB},,,,,3,",
        "c.csv": f"{head},CLEAN_TIME\n{CAT},,,,,4,2020-01-01 00:00:00",
        "__MACOSX/._b.csv": "\0\0",
    }
    report = empty.import_list(zipped(files))
    assert empty.statuses() == {
        ANN: "active",
        BOB: "unsubscribed",
        CAT: "bounced",
        "dan@example.org": "active",
    }
    assert empty.subscriber(ANN).consented_at.isoformat() == "2018-02-05T19:28:23+00:00"
    assert (report.layouts, report.without_proof) == (["Mailchimp"], 1)
    assert not any(text in repr(empty.dump()) for text in ("Annabel", "203.0.113.9"))


@pytest.mark.parametrize(
    "content",
    [
        "\ufeffemail\r\nzoë@example.org\r\n".encode(),
        "Name\tE-Mail\r\nZ\tzoë@example.org\r\n".encode("utf-16"),
        "sep=;\nOur readers;\n;\nEMAIL;Name\n\n zoë@example.org ;Z, Y\n".encode(),
        'Email Address\n"Z, Y" <zoë@EXAMPLE.org>\n'.encode(),
        "zoë@example.org".encode(),
        workbook({"S": "\nReaders\nEmail\n\nzoë@example.org"}),
    ],
    ids=["excel", "utf-16", "european", "named", "bare", "xlsx"],
)
def test_a_list_imports_however_it_was_saved(empty, content):
    assert reasons(empty.import_list(content)) == {}
    assert empty.statuses() == {"zoë@example.org": "active"}


@pytest.mark.parametrize("mode", ["consented", "reconfirm"])
@pytest.mark.parametrize("status", [Status.UNSUBSCRIBED, Status.BOUNCED, Status.COMPLAINED])
def test_someone_who_left_stays_out_and_is_reported(pack, mode, status):
    pack.do(leaving.stop, pack.key(ANN), status)
    [row] = pack.import_list("email,status\nANN@example.org,active", mode).skipped
    assert (row.line, status in row.reason) == (2, True)
    assert (pack.announce(), pack.statuses()) == ([], {ANN: status})


def test_a_second_import_unsubscribes_those_who_left_since_but_not_those_who_came_back(pack):
    pack.web.post(pack.sign_up(BOB))
    report = pack.import_list(f"email,unsubscribed_at\n{ANN},2025-01-01\n{BOB},2025-01-01")
    assert (report.unsubscribed, pack.statuses()) == (1, {ANN: "unsubscribed", BOB: "active"})


def test_every_skipped_row_has_its_line_and_reason(empty):
    text = f'email,note,cadence\n{ANN},"two\nlines",\nnonsense,,\n,x,\nAnn@example.org,,\n'
    text += f"{BOB},,hourly\n{CAT},a,each,extra"
    report = empty.import_list(text, ignored=["note", "@title"])
    found = {row.line: row.reason for row in report.skipped}
    expected = {
        4: "Enter an address",
        5: "no address",
        6: "same address as line 2",
        7: "not a cadence",
        8: "4 cells",
    }
    assert found.keys() == expected.keys()
    assert all(text in found[line] for line, text in expected.items())


def test_reconfirm_asks_each_person_once_and_subscribes_nobody(pack):
    for _ in range(2):
        pack.import_list(f"email,topics\n{ANN},\n{BOB},Tools\n{BOB},Tools", "reconfirm")
    [mail] = pack.send()
    assert (mail.recipient, pack.statuses()[BOB]) == (BOB, "pending")
    assert "earlier mailing list" in mail.text
    pack.web.post(mail.link("confirm"))
    assert pack.subscriber(BOB).follows.topics == {"tools"}


def test_without_a_word_on_consent_nobody_is_imported(empty):
    (empty.folder / "list.csv").write_text(f"email\n{ANN}")
    assert "--consented" in empty.cli("subscribers", "import", empty.folder / "list.csv", code=2).err
    assert (
        "Dry run"
        in empty.cli("subscribers", "import", empty.folder / "list.csv", "--consented", "--dry-run").out
    )
    assert empty.statuses() == {}
    assert (
        empty.cli("subscribers", "import", empty.folder / "list.csv", "--consented", "--json").json()["added"]
        == 1
    )
    assert f"{ANN},active" in empty.cli("subscribers", "export").out


def test_export_then_import_loses_nothing_and_no_cell_is_a_formula(pack, new_pack):
    pack.configure(newsletter={"consent": "=SUM(1) means yes"})
    pack.web.post(pack.sign_up("+cmd@example.org", cadence="weekly", topic=["a;=1", "Safety"], card='b,"c"'))
    pack.sign_up("=pending@example.org", card="a")
    pack.web.post(pack.link("manage", ANN), data={"action": "pause", "days": "7"})
    pack.subscribe(BOB, CAT)
    pack.do(leaving.stop, pack.key(BOB), Status.COMPLAINED)
    pack.web.post(pack.link("unsubscribe", CAT))
    exported, other = pack.export(), new_pack()
    other.import_list(exported)
    assert other.export() == exported
    assert other.send() == []
    for delimiter in ",;":
        cells = [cell for row in csv.reader(io.StringIO(exported), delimiter=delimiter) for cell in row]
        assert not any(cell.startswith(("=", "+", "-", "@")) for cell in cells)


def test_an_ambiguous_date_stops_the_import_before_anything_is_stored(empty):
    text = f"email,confirmed_at\n{BOB},2020-01-01\n{ANN},03/04/2026"
    [question] = questions(empty, text)
    assert '"03/04/2026" could be day/month or month/day' in question.cause
    empty.import_list(f"{text}\n{CAT},12/31/2025")
    assert empty.subscriber(ANN).consented_at.month == 3


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"name,phone\nA,1", "no header"),
        (b"PK\x03\x04broken", "damaged"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "old .xls file"),
        (bytes(range(256)), "not text"),
        (b"", "no header"),
    ],
)
def test_a_file_that_is_no_list_is_refused(empty, content, message):
    with pytest.raises(NotifierError, match=message):
        empty.import_list(content)


def test_a_complaint_from_someone_who_never_confirmed_still_stops_imports(empty):
    empty.import_list(f"email\n{BOB}", "reconfirm")
    empty.do(suppression.record, Report(Feedback.COMPLAINT), empty.key(BOB), None, "test", "event")
    empty.clock.advance(days=400)
    empty.run_jobs()
    for mode in ("consented", "reconfirm"):
        assert "complaint" in reasons(empty.import_list(f"email\n{BOB}", mode))[2]
    assert (empty.send(), empty.statuses()) == ([], {})


@pytest.mark.parametrize(
    "files",
    [
        {"a.csv": f"{ANN},\n{BOB},unsubscribed"},
        {"a.csv": f"email\n{ANN}", "Opt-outs.csv": f"email\n{BOB}"},
        {"a.csv": f"email,unsubscription_date\n{ANN},\n{BOB},2020-01-01"},
        {"a.csv": f"email,status\n{ANN},active\n{BOB},active\n{BOB},unsubscribed,stray"},
    ],
)
def test_a_sign_that_someone_left_is_never_passed_over_in_silence(empty, files):
    assert reasons(empty.import_list(zipped(files)))
    assert [email for email, status in empty.statuses().items() if status == "active"] == [ANN]


@pytest.mark.parametrize("head", ["email,State", "Email Address,Status,OPTIN_TIME"])
def test_an_owners_own_status_is_asked_about_and_a_leaver_in_it_stays_out_whatever_the_answer(empty, head):
    text, heading = f"{head}\n{ANN},Ohio\n{BOB},unsubscribed", head.split(",")[1]
    assert asked_columns(empty, text) == [heading]
    empty.import_list(text, ignored=[heading])
    empty.import_list(text, only=[f"{heading}=unsubscribed"])
    assert empty.statuses() == {ANN: "active"}


def test_an_undated_opt_out_does_not_apply_again_to_someone_who_confirmed_since(pack):
    pack.web.post(pack.sign_up(CAT))
    text = f"email,unsubscribed\n{BOB},yes\n"
    pack.import_list(text)
    pack.web.post(pack.sign_up(BOB))
    report = pack.import_list(f"{text}{CAT},yes")
    assert (report.unsubscribed, pack.statuses()) == (1, {ANN: "active", BOB: "active", CAT: "unsubscribed"})
    pack.import_list(f"email,status\n{BOB},complained")
    assert pack.statuses()[BOB] == "complained"


def test_someone_who_left_on_the_day_that_they_confirmed_is_out(pack):
    pack.web.post(pack.sign_up(BOB))
    pack.clock.advance(days=3)
    pack.import_list(f"email,unsubscribed_at\n{BOB},2026-06-01")
    assert pack.statuses()[BOB] == "unsubscribed"


def test_times_without_a_zone_are_the_newsletters_and_a_leaver_keeps_the_files_time(pack):
    pack.configure(newsletter={"timezone": "America/New_York"})
    pack.import_list(f"email,confirmed_at\n{BOB},2024-03-05")
    assert "Consented: 5 Mar 2024" in pack.cli("subscribers", "show", BOB).out
    pack.import_list(f"Email Address,OPTIN_TIME,UNSUB_TIME\n{BOB},,2025-01-01 09:00:00")
    assert "Left: 1 Jan 2025, 09:00" in pack.cli("subscribers", "show", BOB).out


@pytest.mark.parametrize("mode", ["consented", "reconfirm"])
def test_the_counts_add_up_and_each_skipped_row_shows_what_it_held(pack, mode):
    pack.subscribe(BOB, "dan@example.org")
    rows = [
        f"{ANN},active",
        f"{BOB},unsubscribed",
        f"{CAT},bounced",
        "dan@example.org,cold",
        "nonsense,active",
    ]
    (pack.folder / "l.csv").write_text("\n".join(["email,status", *rows, *["eve@example.org,active"] * 2]))
    command = ("subscribers", "import", pack.folder / "l.csv", f"--{mode}")
    assert "1 current reader would leave" in pack.cli(*command, "--dry-run").out
    trial, report = pack.cli(*command, "--dry-run", "--json").json(), pack.cli(*command, "--json").json()
    assert trial == {**report, "dry_run": True}
    parts = [report[name] for name in ("unchanged", "suppressed", "unsubscribed", "left_out")]
    assert (report["rows"], report["added"] + report["asked"], parts) == (7, 1, [1, 1, 1, 3])
    held = [BOB, CAT, "dan@example.org", "nonsense, active", "eve@example.org"]
    assert [row["held"] for row in report["skipped"]] == held
    assert "leaves out 1 current reader" in report["warnings"][0]


def test_a_topics_column_that_names_none_of_ours_is_asked_about(pack):
    text = f"email,Topics\n{BOB},Anything about AI"
    assert asked_columns(pack, text) == ["Topics"]
    pack.import_list(text, ignored=["topics"])
    assert pack.subscriber(BOB).follows.everything


def test_a_topic_that_speaks_of_leaving_keeps_its_row_out_but_for_our_own_export(pack):
    pack.import_list(f"email,topics,cadence\n{BOB},do not mail,")
    pack.import_list(f"email,status,topics,cadence,consented_at\n{CAT},active,Bounces,,")
    assert pack.readers() == [ANN, CAT]


def test_the_report_names_chosen_topics_that_no_card_has_yet(pack):
    [warning] = pack.import_list(f"email,Topics\n{BOB},Robots\n{CAT},Safety|Other").warnings
    assert warning == '1 person chose only topics that no card has yet: "robots".'


def test_someone_of_whom_we_hold_only_a_hash_stays_out_for_a_reason_that_fits_leaving_and_erasing(empty):
    key = empty.key(BOB)
    empty.do(lambda tx: tx.add(Erased(key=key)))
    assert "unsubscribed or had their data erased" in reasons(empty.import_list(f"email\n{BOB}"))[2]
    assert empty.statuses() == {}


def test_a_file_that_grows_while_it_is_read_imports_nobody(empty):
    path = empty.folder / "l.csv"
    path.write_text(f"email,Stav\n{ANN},\n")

    def append_after_the_first_reading(step, _rows):
        if step == "Reading":
            path.write_text(f"email,Stav\n{ANN},\n{BOB},gone\n")

    with path.open("rb", buffering=0) as stream, pytest.raises(NotifierError, match="changed while"):
        import_list(empty.site, "test", stream, "l.csv", "consented", progress=append_after_the_first_reading)
    assert empty.statuses() == {}
