"""What leads a mail, what steps back, and how a flood of results fits."""

import re
from html import unescape

import pytest

from notifier.core.card_facts import Evidence, ResultNews
from notifier.core.language.words import ENGLISH
from notifier.core.text import whole_sentences
from notifier.digests.content import compose
from notifier.digests.review import test_sends
from notifier.mail import result_tables, wording
from tests.support.looks import flood_of_scores
from tests.support.pack import ANN, BOB


def both_parts(mail):
    return mail.text, unescape(
        re.sub(r"<[^>]*>", "", mail.html.partition('role="main"')[2].replace("<td", " <td"))
    )


def test_the_masthead_has_the_number_the_date_and_the_page(pack):
    pack.newsletter.drafts.new()
    pack.announce("a")
    [mail] = pack.announce("b")
    for part in (mail.text, mail.html):
        assert ("No. 2 · 1 June 2026" in part, "https://example.org/archive/3" in part) == (True, True)
    pack.configure(newsletter={"archive": False})
    assert "/archive" not in pack.announce("c")[0].text


def test_the_note_leads_its_item_and_no_counts_head_the_mail(pack):
    for number in range(6):
        pack.put(f"new{number}", "Solid")
    pack.change("a", "Solid", summary="The summary.")
    pack.write(notes={"a": "The note."})
    for part in both_parts(pack.publish()[ANN]):
        assert (part.index("The note.") < part.index("The summary."), "New: 6" in part) == (True, False)


def test_verdicts_come_before_other_fields_and_a_new_cards_fields_share_a_line(pack):
    pack.configure(ledger={"watch": ["status", "risk"]})
    pack.scan()
    pack.put("a", risk="High")
    pack.put("c", "Solid")
    pack.change("d", "Solid", risk="Low")
    text = pack.publish()[ANN].text
    assert re.findall(r"^(?:New: )?Card (\w)$", text, re.MULTILINE) == ["d", "c", "a"]
    assert "Status: Solid · Risk: Low\n" in text


def test_a_flood_shows_both_verdicts_first_and_every_score_unranked(empty):
    scores = flood_of_scores(empty, cards=30)
    mail = empty.publish()[ANN]
    assert mail.subject == "Verdict 1 is now Solid, and 31 more"
    for part in both_parts(mail):
        assert part.index("Verdict 2") < part.index("Results: Atlas 5")
        assert re.findall(r"[\d.]+(?=%)", part) == scores
        assert (part.count("Atlas system card"), part.count("Needs audit"), "unchecked" in part) == (
            1,
            1,
            False,
        )
    assert "more items" not in mail.text
    assert empty.web.get("/archive/1").text.count("%</td>") == 30
    empty.newsletter.digests.correct(1, "b29", "A typo.", mail=True)
    assert len(empty.send()) == 1


def test_tables_have_forty_rows_in_all_and_then_a_link(empty):
    flood_of_scores(empty, cards=21, subjects=["Borealis", "Atlas 5"])
    text = empty.publish()[ANN].text
    assert re.findall("Results: (.*)", text) == ["Atlas 5", "Borealis"]
    assert (text.count("%"), "Read 1 more item on the web" in text) == (40, True)
    empty.newsletter.digests.correct(1, "b20", "A typo.", mail=True)
    assert empty.send() == []


def test_a_template_from_before_tables_gets_the_same_items(empty):
    flood_of_scores(empty, cards=30)
    body = (
        "{{ items | length }} {{ groups[0].lines | length }} {{ more }} {{ unnamed }} {{ unsubscribe_url }}"
    )
    (empty.folder / "mine/digest").mkdir(parents=True)
    (empty.folder / "mine/digest/body.txt").write_text(body)
    empty.configure(newsletter={"templates": "mine"})
    assert empty.publish()[ANN].text.startswith("12 20 20 0 ")


@pytest.mark.parametrize(
    ("label", "shown"),
    [
        ("Needs audit", "Needs audit"),
        ("not yet verified", "not yet verified"),
        ("Unchecked", "Unchecked"),
        ("Vendor reported", "Vendor reported, unchecked"),
        ("", "unchecked"),
        ("verified", "verified"),
    ],
)
def test_unchecked_evidence_is_called_so_once(label, shown):
    assert wording.trust(Evidence(trust=label), ENGLISH) == shown


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Short enough", "Short enough"),
        ("Scores vary considerably. Another sentence follows here at length.", "Scores vary considerably."),
        ("Scores vary considerably.…", "Scores vary considerably."),
        ("It has three parts. They are these:", "It has three parts."),
        ("It covers the following:", "It covers the following."),
        ("Ask Prof. Curie, e.g. On the 3. Oktober or so, or later", "Ask Prof. Curie, e.g. On the 3…"),
        ("Is it any good? Nobody knows that for certain just yet.", "Is it any good?"),
        ("安全性を測る。" + "長い" * 30, "安全性を測る。"),
    ],
)
def test_a_summary_ends_at_a_sentence_where_one_surely_ends(text, shown):
    assert whole_sentences(text, 38) == shown


def test_a_long_title_gives_way_in_the_subject(pack):
    pack.subscribe(BOB, cadence="daily")
    pack.put("b", "Solid")
    [mail] = pack.announce("a", "Solid", title="A benchmark with a very long name " * 5)
    pack.announce("c")
    pack.clock.advance(days=1)
    for subject, end in ((mail.subject, "1 more"), (pack.send()[0].subject, "2 more")):
        assert (len(subject) <= 70, subject.endswith(f"… is now Solid, and {end}")) == (True, True)


def test_a_catalogue_without_statuses_shows_none(empty):
    empty.use_builtin_ledger()
    empty.subscribe(ANN)
    empty.newsletter.cards.put_all([{"id": "post", "title": "A post"}], announce=True)
    mail = empty.publish()[ANN]
    pages = [
        empty.web.get(route).text for route in ("/", "/cards", "/cards/post", "/archive/1", "/feed.atom")
    ]
    for shown in (mail.text, mail.html, *pages):
        assert re.findall(r"Status|\bpublished\b", re.sub(r"<[^>]*>", "", shown)) == []


def test_padding_and_borders_that_matter_are_on_table_cells(pack):
    pack.change("a", "Solid", reason="Why")
    pack.write(sections={"Top": ["a"]}, closing="Bye")
    digest_id = pack.approve()
    pack.run_jobs()
    pack.newsletter.digests.correct(digest_id, "a", "Sorry")
    html = pack.send()[0].html
    assert set(re.findall(r'<(\w+) [^>]*style="[^"]*border-(?:top|bottom|left|right)', html)) == {"td"}
    assert set(re.findall(r'<(div|p|table) [^>]*style="[^"]*padding', html)) == set()


def test_a_drafts_test_mail_says_the_same_a_moment_later(pack):
    """The sender compares what it is about to send with what it would send now."""
    pack.change("a", "Solid")
    keys = set()
    for _ in range(2):
        pack.clock.advance(seconds=1)
        keys.add(pack.get(lambda tx: compose.digest(tx.site, test_sends.choose(tx)).key))
    assert len(keys) == 1


def test_subjects_that_differ_only_in_a_zero_have_a_table_each():
    subjects = ["Model 10", "Model 1.5", "Model 1.05", "model 10"]
    results = [(None, ResultNews(Evidence(subject=one, score="1"), newly_checked=False)) for one in subjects]
    rows = {table.subject: len(table.rows) for table in result_tables.tables(results, ENGLISH)}
    assert list(rows.items()) == [("Model 1.5", 1), ("Model 1.05", 1), ("Model 10", 2)]
