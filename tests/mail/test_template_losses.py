"""A publisher's templates from before a feature go on working, until they would drop an editor's work."""

import pytest

from notifier.mail.render import TemplateError
from tests.support.catalogues import write
from tests.support.desk import Desk
from tests.support.pack import ANN, BOB
from tests.support.pictures import picture

ITEMS = "{% for item in items %}{{ item.title | upper }} {{ item.note | plain }}{% endfor %} "
ITEMS += "{{ unsubscribe_url }}"


def override(pack, **bodies):
    write(pack.folder / "mine", {name.replace("_", "/body."): body for name, body in bodies.items()})
    pack.configure(newsletter={"templates": "mine"})
    pack.change("a", "Solid")


def test_an_old_template_shows_featured_cards_and_notes_in_its_own_style(pack):
    override(pack, digest_txt="{{ intro | plain | wordwrap(20) | upper }} " + ITEMS)
    pack.newsletter.drafts.feature(["b"])
    pack.write(subject="Mine", intro="A rather long intro to be wrapped", notes={"b": "Noted"})
    assert "CARD B Noted" in pack.publish()[ANN].text


@pytest.mark.parametrize(
    ("body", "texts", "lost"),
    [
        (ITEMS, {"sections": {"Top": ["a"]}}, 'the heading "Top"'),
        (ITEMS, {"closing": "Bye"}, "the closing"),
        ("{{ preheader }}" + ITEMS, {"intro": "Hello"}, "the intro"),
        ("{{ intro | truncate(20) }}" + ITEMS, {"intro": "Hello " * 10}, "the intro"),
        ("{{ items[0].title }} {{ unsubscribe_url }}", {"notes": {"a": "Noted"}}, 'the note on "Card a"'),
    ],
)
@pytest.mark.parametrize("part", ["digest_txt", "digest_html"])
def test_approval_waits_while_either_body_would_drop_a_text(pack, part, body, texts, lost):
    override(pack, **{part: body})
    pack.write(**texts)
    with pytest.raises(TemplateError, match=lost):
        pack.approve()


def test_approval_waits_while_a_featured_card_or_an_image_would_be_dropped(pack):
    only_news = ITEMS.replace("in items", "in items if item.kind in ('created', 'changed')")
    override(pack, digest_html="{{ intro | plain }} " + only_news)
    pack.write(intro=pack.newsletter.drafts.add_image(picture(), alt="A chart"))
    with pytest.raises(TemplateError, match="an image in the intro"):
        pack.approve()
    pack.newsletter.drafts.feature(["b"])
    with pytest.raises(TemplateError, match='the featured card "Card b"'):
        pack.approve()


def test_a_roundups_template_counts_once_somebody_gets_roundups(pack):
    override(pack, roundup_txt=ITEMS)
    pack.write(closing="Bye")
    assert "would leave out" not in Desk(pack).get("/draft").text
    pack.subscribe(BOB, cadence="weekly")
    assert "templates for a roundup" in Desk(pack).get("/draft").text
