import pytest

from notifier import Conflict, InvalidInput, NotFound
from notifier.core.sections import Section, sections_for
from tests.support.pack import ANN, BOB, CAT

CARD_READER = "card@example.org"


@pytest.fixture
def drafts(pack):
    pack.subscribe(BOB, topics="Safety")
    pack.subscribe(CAT, topics="Tools")
    pack.subscribe(CARD_READER, cards="b")
    return pack.newsletter.drafts


def readers_of(words, mails):
    """Returns who got these words, and checks that both bodies agree."""
    assert all((words in mail.text) == (words in mail.html) for mail in mails.values())
    return {reader for reader, mail in mails.items() if words in mail.text}


@pytest.mark.parametrize(
    ("text", "for_items", "filled", "gets_intro", "is_shown"),
    [
        ("Words", True, {1}, False, True),
        ("Words", True, set(), True, False),
        ("Words", False, set(), True, True),
        ("Words", False, set(), False, False),
        ("", False, set(), True, False),
    ],
)
def test_who_gets_a_section(text, for_items, filled, gets_intro, is_shown):
    section = Section(id=1, heading="Heading", text=text, for_items=for_items)
    assert bool(sections_for([section], filled, gets_intro=gets_intro)) == is_shown


def test_each_part_of_a_digest_goes_to_its_own_readers_in_order(pack, drafts):
    pack.change("a", "Solid")
    pack.change("b", "Solid")
    pack.write(intro="Opening", sections={"Guards": ["a"]}, closing="Farewell")
    pack.write(section_texts={"Guards": "On guards", "Aside": "Alone"})
    mails = pack.publish()
    assert readers_of("On guards", mails) == readers_of("Guards", mails) == {ANN, BOB}
    assert readers_of("Alone", mails) == readers_of("Opening", mails) == {ANN, BOB, CAT}
    assert readers_of("Farewell", mails) == {ANN, BOB, CAT, CARD_READER}
    in_order = ["Opening", "On guards", "Promising", "Alone", "More news", "Card b", "Farewell"]
    for body in (mails[ANN].text, pack.web.get("/archive/1").text):
        assert sorted(in_order, key=body.index) == in_order


def test_a_section_that_has_lost_its_items_goes_to_nobody_and_approval_says_so(pack, drafts):
    pack.change("a", "Solid")
    pack.change("b", "Solid")
    pack.write(sections={"Guards": ["a"]}, section_texts={"Guards": "On guards"})
    pack.change("a", "Promising")
    fingerprint = pack.draft().fingerprint
    assert "lost its items" in pack.cli("digest", "approve", "--fingerprint", fingerprint).err
    pack.newsletter.digests.act("send-now")
    assert readers_of("uards", {mail.recipient: mail for mail in pack.send()}) == set()
    assert "uards" not in pack.web.get("/archive/1").text


def test_a_released_section_leaves_the_page_with_its_last_item(pack, drafts):
    pack.change("a", "Solid")
    pack.change("b", "Solid")
    pack.write(sections={"Guards": ["a"]}, section_texts={"Guards": "On guards"})
    pack.publish()
    pack.change("a", draft="true")
    assert "uards" not in pack.web.get("/archive/1").text


@pytest.mark.parametrize(
    "texts",
    [
        {"sections": {"On Card c": ["a"]}},
        {"section_texts": {"Aside": "On Card c"}},
        {"closing": "On Card c"},
        {"notes": {"b": "On Card c"}},
    ],
)
def test_every_new_kind_of_text_waits_for_a_hidden_card_and_leaves_with_one(pack, drafts, texts):
    pack.change("a", "Solid")
    drafts.feature(["b"])
    pack.write(**texts)
    pack.change("c", draft="true")
    with pytest.raises(InvalidInput, match="Card c"):
        pack.approve()
    pack.write(**texts)
    assert ANN in readers_of("On Card c", pack.publish())
    pack.change("c", draft="false")
    pack.change("c", draft="true")
    assert "Card c" not in pack.web.get("/archive/1").text


def test_every_part_is_under_the_fingerprint(pack, drafts):
    pack.change("a", "Solid")
    seen = {pack.draft().fingerprint}
    for step in (
        lambda: pack.write(sections={"One": []}),
        lambda: pack.write(sections={"One": ["a"]}),
        lambda: pack.write(section_texts={"One": "Words"}),
        lambda: pack.write(sections={"": ["a"]}),
        lambda: drafts.feature(["b"]),
        lambda: pack.newsletter.texts.set("closing", "Bye"),
        lambda: pack.write(closing="Mine"),
    ):
        step()
        assert pack.draft().fingerprint not in seen
        seen.add(pack.draft().fingerprint)


def test_a_draft_that_only_features_is_a_letter_and_settles_nothing(pack, drafts):
    drafts.feature(["b"])
    mails = pack.publish()
    assert readers_of("Card b", mails) == set(mails) == {ANN, BOB, CAT}
    assert mails[ANN].subject == "In focus: Card b"
    assert pack.draft().empty
    assert pack.web.get("/feed.atom").text.count("<entry>") == 1


def test_beside_news_a_featured_card_goes_to_its_followers(pack, drafts):
    pack.change("a", "Solid")
    drafts.feature(["b"])
    assert readers_of("Card b", pack.publish()) == {ANN, CAT, CARD_READER}


def test_only_a_listed_card_without_news_can_be_featured(pack, drafts):
    pack.change("a", "Solid")
    pack.change("b", draft="true")
    pack.change("new", "Solid")
    drafts.dismiss(["new"])
    for card_id, error in (("a", Conflict), ("b", NotFound), ("new", NotFound), ("nothing", NotFound)):
        with pytest.raises(error):
            drafts.feature([card_id])


def test_a_featured_cards_news_takes_its_place_and_its_note_waits(pack, drafts):
    drafts.feature(["a"])
    pack.write(sections={"Top": ["a"]}, notes={"a": "Still promising"})
    pack.change("a", "Solid")
    [item] = pack.draft().items
    assert (item.news.kind, item.news.section_id, item.unconfirmed_note) == ("changed", 1, "Still promising")
    assert "Still promising" not in pack.publish()[ANN].text
    assert pack.draft().empty


def test_featuring_a_card_elsewhere_neither_delays_nor_swallows_its_news(pack, drafts):
    letter = drafts.new()
    drafts.feature(["a"], draft=letter)
    pack.change("a", "Solid")
    pack.approve(draft=letter)
    assert pack.news() == {"a": "Promising>Solid"}
    pack.send()
    assert pack.news() == {"a": "Promising>Solid"}


def test_an_approved_feature_whose_card_has_moved_is_sent_back(pack, drafts):
    letter = drafts.new()
    drafts.feature(["a"], draft=letter)
    pack.approve(draft=letter)
    pack.change("a", "Solid")
    assert pack.send() == []
    assert (pack.news(letter), pack.news()) == ({"a": "Solid"}, {"a": "Promising>Solid"})


def test_a_feature_moves_with_its_note_and_follows_its_cards_id(pack, drafts):
    drafts.feature(["a"])
    pack.write(notes={"a": "Mine"})
    later = drafts.new()
    drafts.move(["a"], to=later)
    pack.sql("update cards set id = 'z' where id = 'a'")
    pack.newsletter.cards.rename("a", "z")
    [item] = pack.draft(later).items
    assert (item.card_id, item.news.note, pack.draft().empty) == ("z", "Mine", True)


def test_the_standing_closing_is_frozen_overridden_and_does_not_stop_auto_mode(pack, tmp_path):
    (tmp_path / "closing.md").write_bytes("\ufeffSponsored by Åsa\r\n".encode())
    pack.cli("texts", "set", "closing", tmp_path / "closing.md")
    assert "Sponsored by Åsa" in pack.cli("texts", "show").out
    pack.change("a", "Solid")
    pack.approve()
    pack.newsletter.texts.set("closing", "The next sponsor")
    assert "Sponsored by Åsa" in pack.send()[0].text
    pack.change("b", "Solid")
    pack.write(closing="")
    assert "sponsor" not in pack.publish()[ANN].text
    pack.use_auto_mode()
    pack.change("c", "Solid")
    assert "The next sponsor" in pack.send()[0].text
    pack.change("c", draft="true")
    pack.send()
    assert pack.problems() == {}


def test_a_standing_closing_that_names_a_hidden_card_stops_auto_mode_until_it_is_set_again(pack):
    pack.use_auto_mode()
    pack.newsletter.texts.set("closing", "Try Card c")
    pack.change("c", draft="true")
    pack.change("a", "Solid")
    assert pack.send() == []
    assert "Card c" in pack.newsletter.texts.all()["closing"].waits
    assert pack.newsletter.texts.set("closing", "Try Card c").waits == ""
    assert "Try Card c" in pack.send()[0].text


def test_a_released_section_and_closing_can_be_edited_on_the_web(pack):
    pack.change("a", "Solid")
    pack.write(sections={"Old": ["a"]})
    pack.publish()
    pack.cli(
        "digest", "edit-page", 1, "--heading", "Old=Fresh", "--section-text", "Old=Words", "--closing", "Bye"
    )
    assert all(words in pack.web.get("/archive/1").text for words in ("Fresh", "Words", "Bye"))


def test_a_roundup_of_one_digest_is_that_digest_and_one_of_several_links_to_earlier_text(pack):
    pack.subscribe(BOB, cadence="daily")
    pack.subscribe(CAT, cadence="weekly")
    pack.change("a", "Solid")
    pack.write(subject="First", intro="Monday's essay", sections={"Guards": ["a"]})
    each = pack.publish()[ANN]
    pack.clock.advance(days=1)
    [daily] = pack.send()
    assert (daily.subject, daily.text.split("---")[0]) == (each.subject, each.text.split("---")[0])
    pack.change("b", "Solid")
    pack.write(intro="Tuesday's essay", sections={"Hammers": ["b"]})
    pack.publish()
    pack.clock.advance(days=6)
    pack.send()
    [weekly] = pack.relay.to(CAT)
    for words in ("Tuesday's essay", "Hammers", "Card a", "First https://example.org/archive/1"):
        assert words in weekly.text
