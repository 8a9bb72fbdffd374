"""Readers' pages give what the reader chose, and say what is true."""

import io
import re

import pytest
from PIL import Image

from notifier import ConfigError, InvalidInput
from tests.support.desk import Fields, visitor
from tests.support.pack import ANN, BOB
from tests.support.pictures import picture


def titles(page):
    return re.findall(r"<h2><a [^>]*>([^<]*)", page.text)


def press(web, page, action, **fields):
    return web.post("/cards", data={**Fields(page.text).values, **fields, "action": action})


def test_ticks_survive_a_search_and_the_next_page_and_no_address_gets_into_a_url(pack):
    for number in range(30):
        pack.put(f"n{number}", "Solid")
    pack.cli("baseline")
    web = visitor(pack)
    page = press(web, web.get("/cards"), "page:2", card=["a"], email=BOB)
    assert (titles(page)[-1], "bob" in str(page.url)) == ("Card n29", False)
    page = press(web, page, "search", card=["a", "n29"], q="card b")
    assert titles(page) == ["Card b"]
    web.post("/subscribe", data=Fields(page.text).values | {"email": BOB})
    assert pack.newsletter.subscribers.get(BOB).cards == ["a", "n29"]


@pytest.mark.parametrize(("ticks", "follows"), [({}, (["safety"], [])), ({"card": "a"}, ([], ["a"]))])
def test_follow_on_a_topics_page_means_that_topic_or_what_is_ticked(pack, ticks, follows):
    web = visitor(pack)
    press(web, web.get("/cards?topic=Safety"), "enter", email=BOB, **ticks)
    asked = pack.newsletter.subscribers.get(BOB)
    assert (asked.topics, asked.cards) == follows


def test_every_topic_can_be_chosen(pack):
    for number in range(55):
        pack.put(f"n{number}", "Solid", topic=f"Topic {number}")
    pack.cli("baseline")
    for route in ("/", pack.link("manage", ANN)):
        assert pack.web.get(route).text.count('name="topic"') == 57


@pytest.mark.parametrize("words", ["überall", "shaky", "WOBBLY"])
def test_a_search_finds_all_that_the_list_shows(pack, words):
    pack.configure(ledger={"values": {"status": {"shaky": "Wobbly"}}})
    pack.change("b", "Shaky", summary="Überall gemessen.")
    assert titles(pack.web.get("/cards", params={"q": words})) == ["Card b"]


def test_numbers_in_titles_sort_by_their_value(pack):
    for card_id, title in zip("abc", ("PEP 10", "PEP 2", "pep 100"), strict=True):
        pack.change(card_id, title=title)
    assert titles(pack.web.get("/cards")) == ["PEP 2", "PEP 10", "pep 100"]


def test_an_international_domain_is_shown_masked_and_searched_in_its_own_letters(pack, desk):
    pack.subscribe("hans@überall.example")
    assert "h•••@ü•••.example" in pack.web.get(pack.link("manage", "hans@überall.example")).text
    assert "hans@überall.example" in desk.post("/subscribers", q="Überal").text


def test_back_after_resuming_does_not_say_that_mail_is_paused(pack):
    link = pack.link("manage", ANN)
    paused = pack.web.post(link, data={"action": "pause", "days": "7"}).headers["location"]
    pack.web.post(link, data={"action": "resume"})
    assert "is paused" not in pack.web.get(paused).text


def test_an_address_that_ends_at_the_at_sign_is_told_so(pack):
    assert "Nothing follows the @" in pack.web.post("/subscribe", data={"email": "hans@"}).text


def test_a_post_that_is_too_large_gets_a_page_in_the_readers_language(pack):
    pack.configure(newsletter={"language": "de"})
    answer = pack.web.post("/subscribe", data={"email": "x" * 70_000})
    assert (answer.status_code, "mehr, als wir auf einmal annehmen" in answer.text) == (413, True)


def test_erasing_says_that_it_cancels_a_copy_and_the_old_link_keeps_no_address(pack):
    link, leave = pack.link("manage", ANN), pack.link("unsubscribe", ANN)
    pack.web.post(link, data={"action": "copy"})
    assert "erasing cancels it" in pack.web.post(link, data={"action": "erase"}).text
    assert "is cancelled" in pack.web.post(link, data={"action": "erase", "sure": "yes"}).text
    assert "We keep your address" not in pack.web.get(leave).text + pack.web.post(leave).text


def test_only_the_offered_cadences_can_be_chosen_and_a_reader_keeps_theirs(pack):
    pack.subscribe(BOB, cadence="daily")
    pack.configure(newsletter={"cadences": ["Weekly"]})
    assert "Daily" not in pack.web.get("/").text
    assert pack.web.post("/subscribe", data={"email": "x@example.org", "cadence": "daily"}).status_code == 422
    pack.web.post(pack.sign_up("new@example.org"))
    assert pack.subscriber("new@example.org").cadence == "weekly"
    link = pack.link("manage", BOB)
    page = pack.web.get(link).text
    assert re.findall(r'name="cadence" value="(\w+)"', page) == ["daily", "weekly"]
    pack.web.post(link, data=Fields(page).values)
    assert pack.subscriber(BOB).cadence == "daily"
    with pytest.raises(InvalidInput, match="interval"):
        pack.newsletter.subscribers.change(BOB, cadence="each")
    with pytest.raises(ConfigError, match="cadences"):
        pack.configure(newsletter={"cadences": []})


@pytest.mark.parametrize(("size", "names"), [((300, 70), 0), ((70, 70), 1)])
def test_a_wordmark_stands_for_the_name_and_an_icon_beside_it(pack, size, names):
    (pack.folder / "logo.png").write_bytes(picture(size=size))
    pack.configure(brand={"logo": "logo.png"}, newsletter={"name": "Gazette"})
    mail, page = pack.announce()[0].html, pack.web.get("/").text
    heads = [mail.partition('role="main"')[0], page.partition("<main")[0]]
    assert [head.count(">Gazette</a>") for head in heads] == [names] * 2


def test_a_logo_that_exif_turns_is_upright(pack):
    exif = Image.Exif()
    exif[0x0112] = 6
    (pack.folder / "logo.jpg").write_bytes(picture("JPEG", (56, 240), exif=exif))
    pack.configure(brand={"logo": "logo.jpg"})
    logo = pack.site.brand.logo
    assert (logo.width, logo.height) == Image.open(io.BytesIO(logo.data)).size == (240, 56)
