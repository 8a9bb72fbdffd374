from datetime import timedelta

import pytest

from notifier import Conflict, InvalidInput, NotFound
from tests.support.pack import ANN, BOB, CAT


@pytest.fixture
def drafts(pack):
    pack.change("a", "Solid")
    pack.change("b", "Solid")
    return pack.newsletter.drafts


def tomorrow(pack):
    return pack.clock.now + timedelta(days=1)


def test_moved_news_goes_once_with_its_note_and_later_steps_follow_it(pack, drafts):
    pack.write(notes={"a": "Mine"})
    later = drafts.new()
    drafts.move(["a"], to=later)
    pack.change("c", "Solid")
    assert (list(pack.news()), list(pack.news(later))) == (["b", "c"], ["a"])
    assert "Card a" not in pack.publish()[ANN].text
    assert "Mine" in pack.publish(later)[ANN].text
    pack.change("a", "Retired")
    assert pack.news() == {"a": "Solid>Retired"}


def test_discarding_returns_news_and_holds_and_the_text_can_be_brought_back(pack, drafts):
    later = drafts.new()
    drafts.move(["a", "b"], to=later)
    drafts.hold(["b"], draft=later)
    pack.write(intro="An essay", draft=later)
    drafts.discard(later)
    assert list(pack.news()) == ["a", "b"]
    assert [one.id for one in pack.newsletter.digests.page()] == [1]
    with pytest.raises(Conflict, match="discarded"):
        pack.write(intro="More", draft=later)
    pack.newsletter.digests.act("restore", later)
    assert (pack.draft(later).intro, pack.news(later)) == ("An essay", {})


def test_discarding_the_collecting_draft_leaves_a_fresh_one_with_the_news(pack, drafts):
    pack.write(intro="An essay")
    drafts.hold(["b"])
    drafts.discard(1)
    assert (pack.draft().id, pack.draft().intro, list(pack.news())) == (2, "", ["a", "b"])


def test_a_hold_outlasts_the_release_of_any_other_digest(pack, drafts):
    pack.approve(at=tomorrow(pack))
    pack.change("c", "Solid")
    drafts.hold(["c"])
    pack.clock.advance(days=1)
    assert len(pack.send()) == 1
    assert [item.card_id for item in pack.draft().held] == ["c"]
    pack.announce("a", "Retired")
    assert list(pack.news()) == ["c"]


@pytest.mark.parametrize("intro", ["", "Next week's essay"])
def test_a_hold_stays_with_its_digest_through_approval_and_taking_back(pack, drafts, intro):
    drafts.hold(["b"])
    pack.write(intro="This week")
    first = pack.approve(at=tomorrow(pack))
    pack.write(intro=intro)
    pack.newsletter.digests.act("take-back", first)
    draft_id = first if intro else None
    assert [item.card_id for item in pack.draft(draft_id).held] == ["b"]
    assert "This week" in pack.publish(draft_id)[ANN].text
    assert (list(pack.news()), pack.draft().intro) == (["b"], intro)


def test_a_digest_that_was_another_draft_never_rejoins_the_collecting_one(pack, drafts):
    later = drafts.new()
    drafts.move(["a"], to=later)
    pack.approve(draft=later)
    pack.change("a", "Retired")
    pack.send()
    assert (pack.news(later), list(pack.news())) == ({"a": "Promising>Retired"}, ["b"])
    assert f"in draft {later}" in pack.problems()[f"sent-back:{later}"]
    assert pack.publish(later)[ANN].subject == "Card a is now Retired"
    assert f"sent-back:{later}" not in pack.problems()


def test_a_digest_rejoins_with_its_sections_features_and_closing(pack, drafts):
    drafts.feature(["c"])
    pack.write(sections={"Top": ["b", "c"]}, notes={"c": "Look"}, closing="Bye")
    before = pack.newsletter.digests.preview().text
    pack.newsletter.digests.act("take-back", pack.approve())
    assert pack.draft().id == 2
    assert pack.newsletter.digests.preview().text == before.replace("/archive/1", "/archive/2")


def test_a_letter_to_a_topic_reaches_its_readers_and_those_of_everything(pack, drafts):
    pack.subscribe(BOB, topics="Safety")
    pack.subscribe(CAT, topics="Tools")
    pack.subscribe("card@example.org", cards="a")
    letter = drafts.new(topics=["safety"])
    pack.write(subject="Hello", intro="Dear all", draft=letter)
    assert sorted(pack.publish(letter)) == [ANN, BOB]
    assert list(pack.news()) == ["a", "b"]


def test_a_letter_to_topics_can_hold_no_news(pack, drafts):
    letter, later = drafts.new(topics=["Safety"]), drafts.new()
    drafts.move(["b"], to=later)
    drafts.dismiss(["a"])
    for refused in (
        lambda: drafts.move(["b"], to=letter),
        lambda: drafts.undo_dismissal(["a"], draft=letter),
        lambda: pack.write(topics=["Tools"], draft=later),
        lambda: pack.write(topics=["Tools"]),
    ):
        with pytest.raises(Conflict, match="letter"):
            refused()
    with pytest.raises(InvalidInput, match='Did you mean "Safety"'):
        drafts.new(topics=["Saftey"])


def test_news_that_had_gone_does_not_come_back_to_a_draft_that_is_a_letter_by_then(pack, drafts):
    later = drafts.new()
    drafts.move(["a"], to=later)
    pack.change("a", "Promising")
    pack.write(topics=["Tools"], draft=later)
    pack.change("a", "Solid")
    assert (list(pack.news()), pack.news(later)) == (["a", "b"], {})


def test_a_text_may_name_a_new_card_only_in_the_draft_that_announces_it(pack, drafts):
    pack.change("new", "Solid", title="Fresh Thing")
    later = drafts.new()
    for draft_id in (None, later):
        pack.write(subject="Hello", intro="See Fresh Thing", draft=draft_id)
    assert [bool(pack.draft(one).concerns) for one in (None, later)] == [False, True]
    drafts.move(["new"], to=later)
    assert [bool(pack.draft(one).concerns) for one in (None, later)] == [True, False]


@pytest.mark.parametrize("way", ["move", "discard", "held and taken back"])
def test_a_note_that_names_a_hidden_card_waits_in_whichever_draft_it_ends_up(pack, drafts, way):
    later = drafts.new()
    drafts.move(["a", "b"], to=later)
    pack.write(notes={"a": "Unlike Card c"}, draft=later)
    ends_in = None
    if way == "move":
        drafts.move(["a"], to=None)
    elif way == "discard":
        drafts.discard(later)
    else:
        drafts.hold(["a"], draft=later)
        pack.newsletter.digests.act("take-back", pack.approve(draft=later))
        drafts.unhold(["a"], draft=later)
        ends_in = later
    pack.change("c", draft="true")
    with pytest.raises(InvalidInput, match="Card c"):
        pack.approve(draft=ends_in)


def test_auto_mode_leaves_other_drafts_and_news_that_was_moved_back(pack, drafts):
    pack.use_auto_mode()
    drafts = pack.newsletter.drafts
    later = drafts.new()
    drafts.move(["a"], to=later)
    assert [mail.subject for mail in pack.send()] == ["Card b is now Solid"]
    drafts.move(["a"], to=None)
    assert pack.send() == []


def test_an_item_is_named_by_the_draft_that_has_it(pack, drafts):
    with pytest.raises(NotFound, match="Card a"):
        drafts.hold(["a"], draft=drafts.new())


def test_the_commands_compose_a_second_draft(pack, drafts):
    letter = pack.cli("digest", "new", "--topic", "Tools", "--json").json()
    assert (letter["state"], letter["topics"], letter["collects"]) == ("draft", ["Tools"], False)
    pack.cli("digest", "discard", letter["id"])
    later = pack.cli("digest", "new", "--json").json()["id"]
    pack.cli("digest", "move", "a", "--to", later)
    pack.cli("digest", "feature", "c", "--draft", later)
    edit = ["--section", "E = mc²=c, a", "--section-text", "Also=Words", "--closing", "Bye", "--draft", later]
    assert "== E = mc² ==" in pack.cli("digest", "edit", *edit).out
    shown = pack.cli("digest", "show", later, "--json").json()
    assert [(item["card_id"], item["kind"]) for item in shown["items"]] == [
        ("c", "featured"),
        ("a", "changed"),
    ]
    pack.cli("digest", "approve", "--draft", later, "--fingerprint", shown["fingerprint"])
    assert (
        "already approved"
        in pack.cli("digest", "approve", "--draft", later, "--fingerprint", shown["fingerprint"], code=1).err
    )
    assert "by itself" in pack.cli("digest", "take-back").out
    assert "News lands in draft 1." in pack.cli("digest", "list").out


def test_the_api_composes_a_second_draft(pack, drafts):
    headers = {"authorization": f"Bearer {pack.newsletter.tokens.add('t', ['digests', 'approve'])}"}

    def call(method, route, **body):
        return pack.web.request(method, f"/api/v1{route}", json=body, headers=headers).raise_for_status()

    later = call("POST", "/digests").json()["id"]
    call("POST", "/digests/1/items", action="move", card_ids=["a"], to=later)
    call("POST", f"/digests/{later}/items", action="feature", card_ids=["c"])
    call("PUT", "/texts/closing", text="Bye")
    call("POST", f"/digests/{later}/request-review", message="Ready")
    assert call("POST", f"/digests/{later}/send-back", message="No").json()["review"]["state"] == "sent-back"
    draft = call("PATCH", f"/digests/{later}", sections={"Top": ["c"]}, section_texts={"Top": "Words"}).json()
    call("POST", f"/digests/{later}/approve", fingerprint=draft["fingerprint"])
    [mail] = pack.send()
    assert all(words in mail.text for words in ("Top", "Words", "Card c", "Card a", "Bye"))
    call("POST", "/digests/1/dismiss", card_ids=["b"])
    call("DELETE", "/digests/1")
    assert pack.draft().empty
