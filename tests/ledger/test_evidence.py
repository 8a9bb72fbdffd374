import re

import pytest

ROWS = [
    ("M1", "BBQ", "accuracy", 0, "%", "Board", "2026-05-28", "Needs audit"),
    ("M1", "XSTest", "accuracy", 91.5, "%", "Board", "2024-08-15", "Needs audit"),
    ("M2", "BBQ", "accuracy", None, "%", "Board", None, None),
    ("M2", "BBQ", "latency", 120, "ms", "Lab", None, "source-checked"),
]


@pytest.fixture
def pack(pack):
    pack.sql("create table results (card_id, model, scenario, metric, score, unit, source, date, trust)")
    for row in ROWS:
        pack.sql("insert into results values ('a', ?, ?, ?, ?, ?, ?, ?, ?)", *row)
    query = (
        "select *, 'Does not measure: risk' || char(10) || 'Second' as caveats, 'hush' as internal from cards"
    )
    pack.configure(ledger={"query": query, "evidence_query": "select * from results"})
    pack.scan()
    return pack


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
    for line in ("M1 BBQ 0% Needs audit · unchecked", "M2 BBQ missing unchecked", "M2 XSTest no result"):
        assert line in accuracy
    assert "M2 BBQ 120 ms source-checked Lab" in latency
    assert "hush" not in page


def test_the_desk_flags_unchecked_and_incomplete_evidence(pack, desk):
    pack.change("a", "Solid")
    assert "Unchecked evidence: Card a." in desk.get("/draft").text
    assert "M1 0%: no release" in desk.get("/cards/a").text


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
