"""A digest's page, the feeds of whole digests, and the sitemap."""

import re
from html import unescape
from xml.etree import ElementTree

import feedparser
import pytest

from notifier.web.public import archive_feeds
from tests.support.databases import done_once
from tests.support.pictures import picture

SWITCHED_OFF = ("/archive/2", "/archive.atom", "/archive.json", "/sitemap.xml")


@pytest.fixture
@done_once
def three(pack):
    """Three digests, of which the second has all that an editor can write."""
    pack.announce("a")
    pack.change("b", "Solid")
    image = pack.newsletter.drafts.add_image(picture(), alt="A chart")
    intro = f'{image}\n\nA "quiet" week, [mostly](https://example.org/x). More below.'
    pack.write("Week <two>", intro, {"b": "Noted"}, sections={"Top": ["b"]}, closing="Bye")
    pack.publish()
    pack.announce("c")


def tags(page):
    found = re.findall(
        r'<(?:meta|link|a) (?:property|name|rel)="([^"]+)" (?:content|href)="([^"]*)"', page.text
    )
    return {name: unescape(value) for name, value in found}


def addresses(pack, route="/sitemap.xml"):
    return [one.text for one in ElementTree.fromstring(pack.web.get(route).content).findall(".//{*}loc")]


def test_a_digests_page_is_an_article_with_a_form_and_its_neighbours(three):
    page = three.web.get("/archive/2")
    found = tags(page)
    assert found["description"] == found["og:description"] == 'A "quiet" week, mostly. More below.'
    assert found["canonical"] == found["og:url"] == "https://example.org/archive/2"
    assert (found["og:title"], found["prev"], found["next"]) == ("Week <two>", "/archive/1", "/archive/3")
    assert three.web.get(found["og:image"]).headers["content-type"] == "image/png"
    assert ('action="/subscribe"' in page.text, "No. 2" in page.text, "robots" in found) == (
        True,
        True,
        False,
    )


def test_a_digest_with_nothing_left_is_no_neighbour_and_in_no_feed(three):
    three.web.get("/archive.json")
    three.change("a", draft="true")
    assert "prev" not in tags(three.web.get("/archive/2"))
    for route in SWITCHED_OFF[1:]:
        assert re.findall(r"Card a|/archive/1\b|/cards/a\b", three.web.get(route).text) == []


def test_both_feeds_have_whole_digests_for_any_origin(three):
    atom, as_json = (three.web.get(route) for route in ("/archive.atom", "/archive.json"))
    parsed = feedparser.parse(atom.content)
    assert (parsed.bozo, parsed.version, parsed.entries[1].title) == (False, "atom10", "Week <two>")
    items = as_json.json()["items"]
    assert [one["id"] for one in items] == [one.id for one in parsed.entries]
    for html in (parsed.entries[1].content[0].value, items[1]["content_html"]):
        assert all(words in html for words in ("quiet", "Top", "Noted", "Bye", "https://example.org/images/"))
    for answer in (atom, as_json):
        assert answer.headers["access-control-allow-origin"] == "*"
        assert three.web.get(answer.url, headers={"if-none-match": answer.headers["etag"]}).status_code == 304


def test_the_sitemap_has_the_archive_and_the_listed_cards_in_parts_if_need_be(three, monkeypatch):
    three.change("unlisted", "Solid")
    routes = [
        "/",
        "/archive",
        "/archive/3",
        "/archive/2",
        "/archive/1",
        "/cards",
        *(f"/cards/{one}" for one in "abc"),
    ]
    assert addresses(three) == [f"https://example.org{route}" for route in routes]
    assert ["noindex" in three.web.get(route).text for route in routes] == [False] * 9
    monkeypatch.setattr(archive_feeds, "CARDS_IN_A_SITEMAP", 2)
    three.configure()
    assert [len(addresses(three, part)) for part in addresses(three)] == [8, 1]


def test_the_front_page_has_a_sample_of_listed_cards_until_there_is_a_digest(pack):
    pack.change("new", "Solid", summary="Unannounced")
    page = pack.web.get("/").text
    assert ("A sample" in page, "Card a" in page, "Card new" in page) == (True, True, False)
    pack.publish()
    page = pack.web.get("/").text
    assert ("A sample" in page, "Unannounced" in page) == (False, True)


def test_without_the_archive_there_is_none_of_this(three):
    three.configure(newsletter={"archive": False})
    assert [three.web.get(route).status_code for route in SWITCHED_OFF] == [404] * 4
    assert "Card" not in three.web.get("/").text
    unlisted = tags(three.web.get(f"/archive/2/{three.site.keys.sign('digest', '2')}"))
    assert (unlisted["robots"], unlisted.keys() & {"og:url", "canonical", "prev"}) == ("noindex", set())
