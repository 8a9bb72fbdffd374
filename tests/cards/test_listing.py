"""A new card is on our pages only once it has been let through, and an editor can hide any card."""

import pytest

from notifier.core.errors import InvalidInput
from tests.support.pack import ANN, BOB, EDITOR

PAGES = ("/", "/cards", "/cards?q=embargo", "/cards/new", "/feed.atom", "/feed.atom?card=new")


def add_new_card(pack):
    pack.change("new", "Solid", title="Embargoed merger", topic="Acquisitions")


def leaks(pack):
    """The pages that show the new card's title or its topic."""
    texts = {page: pack.web.get(page).text for page in (*PAGES, pack.link("manage", ANN))}
    return [page for page, text in texts.items() if "Embargoed merger" in text or "Acquisitions" in text]


def test_no_page_shows_a_new_card_or_its_topic_before_its_release(pack):
    add_new_card(pack)
    assert leaks(pack) == []
    pack.approve()
    assert leaks(pack) == []
    pack.send()
    assert {"/cards", "/cards/new", "/"} <= set(leaks(pack))


def test_a_dismissed_new_card_stays_unlisted_and_its_next_change_is_offered_as_new(pack):
    add_new_card(pack)
    pack.cli("digest", "dismiss", "new")
    assert (pack.news(), leaks(pack)) == ({}, [])
    pack.change("new", "Retired")
    assert (pack.news(), pack.draft().items[0].news.kind, leaks(pack)) == ({"new": "Retired"}, "created", [])


@pytest.mark.parametrize("dismissed_before", [False, True])
def test_an_editor_can_list_a_card_without_mail(pack, dismissed_before):
    add_new_card(pack)
    if dismissed_before:
        pack.cli("digest", "dismiss", "new")
    pack.cli("digest", "dismiss", "new", "--list")
    assert (pack.news(), pack.send(), "/cards/new" in leaks(pack)) == ({}, [], True)
    pack.change("new", "Retired")
    assert pack.news() == {"new": "Solid>Retired"}


def test_undoing_that_takes_the_card_off_the_pages(pack, desk):
    add_new_card(pack)
    desk.press("list:new")
    assert "/cards/new" in leaks(pack)
    desk.press("undismiss:new")
    assert (pack.news(), leaks(pack)) == ({"new": "Solid"}, [])


def test_a_later_baseline_lists_new_cards_and_says_which(pack):
    add_new_card(pack)
    assert "Listed on our pages without mail: new." in pack.cli("baseline").out
    assert "/cards/new" in leaks(pack)


def test_the_first_scan_says_what_makes_cards_public(empty):
    empty.sql("alter table cards add column wip")
    empty.configure(ledger={"query": "select id, title, status, wip from cards"})
    for card_id, status, wip in (
        ("a", "Solid", 0),
        ("b", "Solid", 1),
        ("c", "Embargo", 0),
        ("d", "Draft", 0),
    ):
        empty.put(card_id, status, wip=wip)
    report = empty.cli("scan").err
    assert "Public, by status: Embargo (1)" in report
    assert all(words in report for words in ("Solid (2)", "wip: yes (1)", "wip: no (2)"))


def test_a_reader_can_follow_an_unlisted_card_and_learns_nothing_of_it(pack):
    add_new_card(pack)
    confirm = pack.sign_up(BOB, card="new")
    seen = [pack.relay.to(BOB)[0].text, pack.web.get(confirm).text, pack.web.post(confirm).text]
    assert not any("Embargoed" in text for text in (*seen, pack.web.get(pack.link("manage", BOB)).text))
    pack.approve()
    assert sorted(mail.recipient for mail in pack.send()) == [ANN, BOB]


@pytest.mark.parametrize("approved", [False, True])
def test_a_test_mail_leads_to_the_desk_and_the_real_one_to_the_page(pack, desk, approved):
    add_new_card(pack)
    digest = [pack.approve(at=pack.clock.now.replace(hour=12))] if approved else []
    pack.cli("digest", "test", EDITOR, *(["--id", *digest] if digest else []))
    assert "/desk/cards/new" in pack.relay.to(EDITOR)[-1].text
    assert "Readers cannot see this card yet" in desk.get("/cards/new").text
    if not approved:
        pack.approve()
    pack.clock.advance(hours=3)
    pack.send()
    real = pack.relay.to(ANN)[0].text
    assert ("/cards/new" in real, "/desk/" in real) == (True, False)


def test_text_that_names_a_held_new_card_needs_confirming_and_one_on_its_own_item_does_not(pack):
    add_new_card(pack)
    pack.change("a", "Solid")
    pack.write(intro="Read about the Embargoed merger.")
    assert pack.draft().unconfirmed_text is None
    pack.cli("digest", "hold", "new")
    with pytest.raises(InvalidInput, match="readers cannot see"):
        pack.approve()


def test_hiding_takes_a_card_out_of_pages_and_queued_mail_until_it_is_unhidden(pack, desk):
    pack.queue("a")
    desk.post("/card-actions", card="a", action="hide")
    assert (pack.send(), pack.web.get("/cards/a").status_code) == ([], 404)
    pack.change("a", summary="Edited")
    assert "Card a" not in pack.web.get("/archive/1").text + pack.web.get("/cards").text
    assert "hidden by an editor" in desk.get("/cards").text
    desk.post("/card-actions", card="a", action="unhide")
    assert (pack.news(), pack.web.get("/cards/a").status_code) == ({}, 200)


def test_hiding_sends_an_approved_digest_back(pack):
    pack.change("a", "Solid")
    digest_id = pack.approve()
    pack.cli("ledger", "hide", "a")
    assert (pack.send(), pack.digest(digest_id).state) == ([], "returned")


def test_the_api_hides_and_lists_with_the_right_to_approve(pack):
    add_new_card(pack)

    def act(card_id, action, scope="approve"):
        headers = {"authorization": f"Bearer {pack.newsletter.tokens.add(action + scope, [scope])}"}
        return pack.web.post("/api/v1/card-actions", json={"id": card_id, "action": action}, headers=headers)

    assert act("new", "list", scope="cards").status_code == 403
    assert (act("new", "list").json()["listed"], act("a", "hide").json()["public"]) == (True, False)
    assert act("nothing", "unhide").status_code == 404


@pytest.mark.parametrize("newer_than_the_backup", [False, True])
def test_an_editors_hiding_survives_a_restore(pack, newer_than_the_backup):
    card_id = "new" if newer_than_the_backup else "a"
    pack.cli("backup", pack.folder / "backup.db")
    pack.change(card_id, "Solid")
    pack.cli("ledger", "hide", card_id)
    pack.close()
    pack.cli("restore", pack.folder / "backup.db", "--yes")
    pack.configure()
    pack.scan()
    assert (pack.news(), pack.web.get(f"/cards/{card_id}").status_code) == ({}, 404)
