import re

import pytest

from notifier.core.card_facts import Evidence
from notifier.web.public import score_plots
from tests.support.databases import done_once
from tests.support.pack import BOB

ROWS = [
    ("M1", "BBQ", "accuracy", 0, "%", "Board", "2026-05-28", "Needs audit"),
    ("M1", "XSTest", "accuracy", 91.5, "%", "Board", "2024-08-15", "Needs audit"),
    ("M2", "BBQ", "accuracy", None, "%", "Board", None, None),
    ("M2", "BBQ", "latency", 120, "ms", "Lab", None, "source-checked"),
]


@pytest.fixture
@done_once
def pack(pack):
    pack.sql("create table results (card_id, model, scenario, metric, score, unit, source, date, trust)")
    for row in ROWS:
        pack.sql("insert into results values ('a', ?, ?, ?, ?, ?, ?, ?, ?)", *row)
    query = "select *, 'risk' || char(10) || 'Second' as does_not_measure, 'hush' as internal from cards"
    pack.configure(ledger={"query": query, "evidence_query": "select * from results"})
    pack.scan()


def test_new_evidence_or_edited_text_alone_is_no_news(pack):
    pack.sql("update results set score = 1")
    pack.change("a", title="Renamed", summary="Reworded.")
    assert pack.news() == {}


def test_a_mail_has_the_first_caveat_and_one_line_of_evidence(pack):
    [mail] = pack.announce("a")
    assert (
        "Does not measure: risk\nEvidence: 4 results from 2 sources, 1 source-checked, newest 28 May 2026"
        in mail.text
    )
    assert "Second" not in mail.text


def test_the_card_page_keeps_metrics_apart_and_gaps_visible(pack):
    page = pack.web.get("/cards/a").text
    accuracy, latency = (
        " ".join(re.sub("<[^>]+>", " ", table).split()) for table in page.split("<table>")[1:]
    )
    for line in ("M1 BBQ 0% Needs audit Board", "M2 BBQ missing unchecked", "M2 XSTest no result"):
        assert line in accuracy
    assert "M2 BBQ 120 ms source-checked Lab" in latency
    assert "hush" not in page


def test_the_desk_flags_unchecked_and_incomplete_evidence(pack, desk):
    pack.change("a", "Solid")
    assert "Unchecked evidence: Card a." in desk.get("/draft").text
    assert "lack" not in desk.get("/draft").text
    assert "no release" not in desk.get("/cards/a").text
    pack.sql("insert into results (card_id, model, metric, score) values ('a', 'M3', 'accuracy', 5)")
    pack.scan()
    assert "Scores that lack a scenario: Card a." in desk.get("/draft").text
    assert "M3 5: no scenario" in desk.get("/cards/a").text


def test_the_words_for_checked_can_be_set(pack):
    pack.configure(ledger={"checked": ["needs AUDIT"]})
    assert "2 source-checked" in pack.announce()[0].text


def test_watching_evidence_starts_silently_and_then_names_new_and_newly_checked_results(pack):
    pack.configure(ledger={"watch_evidence": True})
    pack.scan()
    for edit in (
        "update results set score = 2 where score = 0",
        "delete from results where metric = 'latency'",
    ):
        pack.sql(edit)
        pack.scan()
    assert pack.news() == {}
    pack.sql("update results set trust = 'verified' where scenario = 'XSTest'")
    pack.sql(
        "insert into results (card_id, model, metric, score, unit) values ('b', 'M3', 'latency', 5, 'ms')"
    )
    pack.scan()
    pack.approve()
    [mail] = pack.send()
    assert mail.subject == "Card a: 1 result is now checked, and 1 more"
    assert "Results: M1\nXSTest · accuracy · Board · verified · now checked\n- Card a: 91.5%" in mail.text
    assert "Results: M3\nlatency · no source · unchecked\n- Card b: 5 ms" in mail.text
    assert (pack.scan().changed, pack.news(), "5 ms" in pack.web.get("/feed.atom").text) == (0, {}, True)
    pack.configure(ledger={"watch_evidence": False})
    pack.scan()
    assert pack.news() == {}


@pytest.mark.parametrize(
    "edit",
    [
        "update results set score = 6 where model = 'M3'",
        "update results set unit = 'ms' where model = 'M3'",
        "delete from results where model = 'M3'",
    ],
)
def test_a_result_that_changes_after_approval_is_not_sent(pack, edit):
    pack.configure(ledger={"watch_evidence": True})
    pack.scan()
    pack.sql("insert into results (card_id, model, score) values ('a', 'M3', 5)")
    pack.scan()
    digest = pack.approve()
    pack.sql(edit)
    assert (pack.send(), "the results of" in pack.digest(digest).reason) == ([], True)


@pytest.fixture
def watching(pack):
    pack.configure(ledger={"watch_evidence": True})
    pack.scan()
    return pack


def add_result(pack, score, date=None):
    pack.sql("insert into results (card_id, model, score, date) values ('a', 'M3', ?, ?)", score, date)
    pack.scan()


def test_a_second_measurement_of_the_same_thing_is_news_and_a_roundup_names_both(watching):
    watching.subscribe(BOB, cadence="daily")
    for score, date in ((55, "2026-01-01"), (66, "2026-02-01")):
        add_result(watching, score, date)
        watching.approve()
        [mail] = watching.send()
        assert re.findall(r"- Card a: (\d+)", mail.text) == [str(score)]
    watching.clock.advance(days=1)
    [roundup] = watching.send()
    assert sorted(re.findall(r"- Card a: (\d+)", roundup.text)) == ["55", "66"]


def test_results_that_return_and_new_words_for_checked_are_no_news(watching):
    watching.sql("create table kept as select * from results where model = 'M1'")
    for edit in ("delete from results where model = 'M1'", "insert into results select * from kept"):
        watching.sql(edit)
        watching.scan()
    watching.configure(ledger={"checked": ["needs audit", "source-checked"]})
    watching.scan()
    assert watching.news() == {}


def test_a_note_belongs_to_the_results_that_it_was_written_for(watching):
    add_result(watching, 55)
    watching.write(notes={"a": "Just one."})
    add_result(watching, 66)
    watching.approve()
    assert "Just one." not in watching.send()[0].text


@pytest.mark.parametrize("reports_results", [True, False])
def test_a_new_score_after_approval_sends_nothing_back_and_waits_for_the_next_draft(
    watching, reports_results
):
    watching.change("a", "Solid")
    if reports_results:
        add_result(watching, 55)
    watching.write(notes={"a": "As approved."})
    watching.approve()
    add_result(watching, 66)
    watching.sql("update results set score = 1 where scenario = 'XSTest'")
    [mail] = watching.send()
    assert ("As approved." in mail.text, ": 66" in mail.text) == (True, False)
    [item] = watching.draft().items
    assert ([one.result.score for one in item.news.results], item.news.changes) == (["66"], ())


def test_a_result_that_the_item_does_not_report_outdates_no_note(watching):
    watching.change("a", "Solid")
    watching.write(notes={"a": "Still true."})
    watching.sql("update results set score = 1 where scenario = 'XSTest'")
    watching.scan()
    assert watching.draft().items[0].news.note == "Still true."


def test_a_plot_keeps_scenarios_apart_and_marks_what_is_unchecked(pack):
    pack.sql("insert into results values ('a', 'M3', 'BBQ', 'accuracy', '45,75', '%', '', '', 'audited')")
    pack.sql("insert into results values ('a', 'M4', 'BBQ', 'accuracy', '<5', '%', '', '', '')")
    pack.scan()
    page = pack.web.get("/cards/a").text
    dots = [re.findall(r'class="(\w+)" cx="([\d.]+)%"', svg) for svg in page.split("<svg")[1:]]
    assert dots == [[("unchecked", "0.0"), ("checked", "50.0")], [("unchecked", "100.0")]]
    assert "1 score is no plain number" in page


@pytest.mark.parametrize(
    ("score", "mark", "at"),
    [
        ("1,500", ".", 75),
        ("1,500", ",", 0.1),
        ("1.500,0", ",", 75),
        ("1 500", ".", 75),
        ("1,000.0", ".", 50),
        ("1.500", ".", 0.1),
    ],
)
def test_a_score_is_read_as_people_write_it(score, mark, at):
    assert (
        score_plots.plot([Evidence(score=one) for one in (score, "0", "2000")], mark).strips[0].dots[0].at
        == at
    )


def test_a_score_that_could_be_a_thousand_times_more_is_not_plotted():
    assert score_plots.plot([Evidence(score=one) for one in ("1.500", "0", "2000")], ",").left_out == 1


@pytest.mark.parametrize(
    ("pattern", "url", "link"),
    [
        ("https://x.example/t/{id}", None, "https://x.example/t/a"),
        ("https://x.example/{url}", "/docs/a b", "https://x.example/docs/a%20b"),
        ("https://x.example/{url}", "https://own.example/a", "https://own.example/a"),
        ("https://x.example/{url}", None, "https://example.org/cards/a"),
    ],
)
def test_a_pattern_makes_links_for_slugs(pack, pattern, url, link):
    pack.configure(ledger={"url_pattern": pattern})
    assert f"\n{link}\n" in pack.announce("a", url=url)[0].text
