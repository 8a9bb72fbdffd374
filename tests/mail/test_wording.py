"""What a digest says, and how a long one is laid out."""

import re

import pytest

from notifier.digests.review import approval_checks
from tests.support.catalogues import write


@pytest.mark.parametrize(
    "summary",
    ["Seit dem 3. Oktober gilt die Norm.", "Misst u. a. Lärm. Auch nachts.", "Mme. Curie et M. Dupont."],
)
def test_a_short_summary_stays_whole(pack, summary):
    assert f"\n{summary}\n" in pack.announce(summary=summary)[0].text


def test_a_long_summary_is_cut_at_a_word(pack):
    assert re.search(
        r"^Ca\. (Wort ){50,60}Wort…$", pack.announce(summary="Ca. " + "Wort " * 99)[0].text, re.MULTILINE
    )


def test_the_sample_summaries_stay_whole(empty, corpus):
    empty.use_builtin_ledger(hidden={})  # one of them is a draft
    empty.cli("ledger", "import", corpus / "inputs/summaries.yaml", "--announce")
    given = re.findall(r'summary: "(.*?)"', (corpus / "inputs/summaries.yaml").read_text("utf-8"))
    assert sorted(item.news.summary for item in empty.draft().items) == sorted(given)


def long_draft(pack, new, changed):
    for number in range(changed):
        pack.put(f"old{number:02}", "Review")
    pack.cli("baseline")
    for number in range(changed):
        pack.put(f"old{number:02}", "Final" if number else "Withdrawn")
    for number in range(new):
        pack.put(f"new{number:02}", "Review")
    pack.scan()


def test_both_kinds_get_room_and_the_rest_is_grouped(pack):
    long_draft(pack, 12, 14)
    pack.write(notes={"old13": "Worth a look."})
    digest = pack.approve()
    [mail] = pack.send()
    in_full = re.findall(r"^(?:New: )?Card (new|old)\d\d$", mail.text, re.MULTILINE)
    assert (mail.subject, in_full.count("new"), in_full.count("old")) == (
        "New: Card new00, and 25 more",
        6,
        6,
    )
    assert "Now Final: 13" not in mail.text
    assert (
        "Worth a look." in mail.text,
        "Now Final:\n- Card old05 (Review → Final) https://" in mail.text,
    ) == (True, True)
    assert len(set(re.findall(r"Card \w+", mail.html))) == 26
    pack.newsletter.digests.correct(digest, "old05", "It was not.", mail=True)
    assert [one.subject for one in pack.send()] == ["Correction: Card old05"]


def test_only_so_many_are_named(pack):
    long_draft(pack, 60, 5)
    pack.configure(digest={"max_items": 1})
    pack.approve()
    text = pack.send()[0].text
    assert (len(re.findall("^- Card", text, re.MULTILINE)), text.count("Card old")) == (40, 5)
    assert "Read 24 more items on the web" in text


def test_a_template_that_only_counts_the_rest_still_adds_up(pack):
    body = "{{ items | length }} and {{ more }} more {{ unsubscribe_url }}"
    write(pack.folder / "mine", {"digest/body.txt": body, "digest/body.html": body})
    pack.configure(newsletter={"templates": "mine"})
    long_draft(pack, 12, 14)
    pack.approve()
    assert (pack.send()[0].text[:14], len(pack.deliveries()[0].carried.items)) == ("12 and 14 more", 26)


@pytest.mark.parametrize(
    ("intro", "warning"),
    [
        ("<b>Bold</b>", "There is HTML in the intro"),
        ("[a](https://example.org/?utm_source=x)", "taken out of the links in the intro"),
    ],
)
def test_the_checks_say_what_mail_will_not_show_as_it_was_meant(pack, intro, warning):
    pack.change("a", "Solid")
    pack.write(intro=intro)
    assert any(warning in one.text for one in pack.get(approval_checks.run, pack.draft()))


def test_a_button_is_a_padded_cell(pack):
    confirmation = next(mail for mail in pack.site.templates.render_samples() if mail.kind == "confirm")
    assert re.search(
        r'<td class="button-cell" style="[^"]*padding[^"]*background: #1b5e56[^"]*"><a class="button"',
        confirmation.html,
    )
