"""RSS, Atom and JSON Feed from a web server or a file, as scans take them."""

import json
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest
from sqlalchemy import select

from notifier.cards.builtin.card_import import read_cards
from notifier.cards.proposal.catalogue_proposal import propose
from notifier.core.errors import NotifierError
from notifier.store.models import Card, FeedEntry
from notifier.store.write_access import writing
from tests.support.catalogues import web_server, write
from tests.support.pack import ANN

LONG_AGO = datetime(2025, 1, 1, tzinfo=UTC)


def post(number, **changes):
    """A higher number is newer, and all are too old to be new by their date alone."""
    keys = {
        "guid": f"p{number}",
        "title": f"Post {number}",
        "link": f"https://example.org/{number}",
        "description": f"About {number}.",
        "date": LONG_AGO + timedelta(days=number),
    }
    return {key: value for key, value in (keys | changes).items() if value}


def as_posts(posts):
    return [post(one) if isinstance(one, int) else one for one in posts]


def rss(*posts):
    def element(key, value):
        if key == "date":
            return f"<pubDate>{format_datetime(value)}</pubDate>"
        return f"<{key}>{value}</{key}>"

    items = ("".join(element(*pair) for pair in one.items()) for one in as_posts(posts))
    body = "".join(f"<item>{item}</item>" for item in items)
    return f'<rss version="2.0"><channel><title>Notes</title>{body}</channel></rss>'


def json_feed(*posts, version="1.1", **more):
    names = {"guid": "id", "link": "url", "description": "content_html", "date": "date_published"}
    items = [{names.get(key, key): value for key, value in one.items()} for one in as_posts(posts)]
    feed = {"version": f"https://jsonfeed.org/version/{version}", "title": "Notes", "items": items, **more}
    return json.dumps(feed, default=datetime.isoformat, ensure_ascii=False)


both_formats = pytest.mark.parametrize("feed", [rss, json_feed])


@pytest.fixture
def server():
    with web_server() as running:
        yield running


@pytest.fixture
def show(empty, server):
    """Serves each of the given feeds in turn, and scans it."""
    empty.use_builtin_ledger(files=f"{server.url}/blog/feed")

    def scan_each(*feeds, **headers):
        for feed in feeds:
            server.serve(feed, **headers)
            found = empty.scan()
            assert found.skipped == []
        return found

    return scan_each


def public(pack, column=Card.title):
    return pack.get(lambda tx: dict(tx.execute(select(Card.id, column).where(Card.public)).all()))


def news(pack):
    return sorted(item.news.title for item in pack.draft().items)


@both_formats
@pytest.mark.parametrize("kind", ["application/rss+xml", "text/xml", "text/plain"])
def test_a_charset_that_only_the_header_gives_is_honoured(empty, show, feed, kind):
    show(feed(post(1, title="Привет")).encode("koi8-r"), **{"Content-Type": f"{kind}; charset=KOI8-R"})
    assert public(empty) == {"p1": "Привет"}


@pytest.mark.parametrize("headers", [{}, {"Content-Type": "text/xml"}, {"Content-Type": "a/b; charset=none"}])
def test_a_feed_without_a_usable_charset_is_utf_8(empty, show, headers):
    show(rss(post(1, title="Grüße")), **headers)
    assert public(empty) == {"p1": "Grüße"}


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("application/json", '[{"id": "a", "title": "TITLE"}]'),
        ("text/csv", "id,title\na,TITLE\n"),
        ("text/yaml", "- id: a\n  title: TITLE\n"),
    ],
)
@pytest.mark.parametrize(
    ("declared", "actual", "title"),
    [
        ("shift_jis", "shift_jis", "日本語"),
        ("gbk", "gbk", "学校"),  # these bytes are valid UTF-8 too
        ("iso-8859-1", "cp1252", "5 € für “alle”"),
        ("iso-8859-1", "utf-8-sig", "Grüße"),
        ("us-ascii", "utf-8", "Grüße"),
    ],
)
def test_any_replys_declared_charset_comes_first(server, kind, text, declared, actual, title):
    server.serve(
        text.replace("TITLE", title).encode(actual), **{"Content-Type": f"{kind};charset={declared}"}
    )
    warnings = []
    assert read_cards([f"{server.url}/cards"], warn=warnings.append).cards["a"]["title"] == title
    assert warnings == []


def test_the_encoding_setting_overrules_a_server_that_is_wrong(empty, show):
    empty.configure(ledger={"encoding": "utf-8"})
    show("id,title\na,Grüße\n", **{"Content-Type": "text/csv; charset=iso-8859-1"})
    assert public(empty) == {"a": "Grüße"}


@both_formats
def test_relative_links_start_from_where_the_feed_was_found_and_ids_stay_as_written(empty, server, feed):
    body = feed(post(3, link=None), post(2, link="two/"), post(1, link="/one"))
    server.answer = lambda request: (
        (200, {}, body) if request.path.startswith("/new/") else (301, {"Location": "/new/feed?k=secret"}, "")
    )
    empty.use_builtin_ledger(files=server.url.replace("//", "//me:secret@") + "/feed")
    empty.scan()
    assert public(empty, Card.url) == {"p3": "", "p2": f"{server.url}/new/two/", "p1": f"{server.url}/one"}
    assert "secret" not in repr(empty.get(lambda tx: tx.scalars(select(FeedEntry.keys)).all()))


def test_an_entry_without_an_id_goes_by_its_link_as_written_or_else_its_title(empty, show):
    show(rss(post(2, guid=None, link="/two"), post(1, guid=None, link=None)))
    assert sorted(public(empty)) == ["/two", "Post 1"]


@both_formats
def test_an_untitled_entry_is_named_by_the_start_of_its_text(empty, show, feed):
    text = "https://example.org/x The hall is open again. " + "More follows. " * 20
    show(feed(post(2, title=None, description=text), post(1, title=None, description=None)))
    assert public(empty) == {
        "p2": "The hall is open again. More follows. More follows. More follows. More…",
        "p1": "Notes, 2025-01-02",
    }


@both_formats
def test_entries_with_only_a_description_are_cards(empty, show, feed):
    notes = [{"description": text} for text in ("Choir moves.", "Hall opens.", "Roof leaks.")]
    show(feed(*notes[1:]))
    before = public(empty)
    show(feed(*notes[:2]))
    assert (news(empty), len(public(empty))) == (["Choir moves."], 3)
    assert before.items() <= public(empty).items()


@pytest.mark.parametrize("guid", [None, "https://example.org/log"])
@pytest.mark.parametrize("lacking", [{}, {"date": None, "description": None}])
def test_entries_that_share_a_link_keep_their_ids(empty, show, guid, lacking):
    one, two, three = (post(n, guid=guid, link="https://example.org/log", **lacking) for n in (1, 2, 3))
    show(rss(one), rss(two, one))
    before = public(empty)
    assert (before["https://example.org/log"], news(empty)) == ("Post 1", ["Post 2"])
    show(rss(three, two | {"description": "Mended."}))
    assert (news(empty), len(public(empty))) == (["Post 2", "Post 3"], 3)
    assert before.items() <= public(empty).items()


def test_a_link_that_one_entry_after_another_has_tells_an_edit_from_a_new_entry(empty, show):
    one, two = (post(number, guid=None, link="https://example.org/log") for number in (1, 2))
    show(rss(one), rss(one | {"title": "Mended"}))
    assert (news(empty), public(empty)) == ([], {"https://example.org/log": "Mended"})
    show(rss(two))
    assert (news(empty), len(public(empty))) == (["Post 2"], 2)


@pytest.mark.parametrize("version", ["1", "1.1"])
def test_a_json_feed_in_a_file_has_the_keys_of_any_feed(empty, version):
    first = post(1, guid=1, description="<p>Is <b>new</b>.</p>", tags=["Tools"], _acme={"status": "Beta"})
    file = write(empty.folder, {"feed.json": json_feed(first, version=version)}) / "feed.json"
    card = read_cards([file]).cards["1"]
    assert [card[key] for key in ("summary", "topics", "published", "url", "acme_status")] == [
        "Is new.",
        ["Tools"],
        "2025-01-02T00:00:00+00:00",
        "https://example.org/1",
        "Beta",
    ]
    assert propose(str(file)).ledger == {"files": str(file)}
    empty.use_builtin_ledger(files="feed.json")
    empty.scan()
    write(empty.folder, {"feed.json": json_feed(2, version=version)})
    empty.scan()
    assert (news(empty), sorted(public(empty))) == (["Post 2"], ["1", "p2"])


@both_formats
def test_a_feed_that_was_cut_or_emptied_changes_nothing(empty, show, feed):
    show(feed(2, 1))
    for broken in (feed(4, 3, 2)[:-60], feed()):
        with pytest.raises(NotifierError):
            show(broken)
    assert (news(empty), sorted(public(empty))) == ([], ["p1", "p2"])


def test_a_feeds_archive_is_not_followed(server, show):
    atom = (
        '<feed xmlns="http://www.w3.org/2005/Atom"><link rel="next" href="/older"/>'
        "<entry><id>p1</id><title>Post 1</title></entry></feed>"
    )
    show(atom, json_feed(1, next_url=f"{server.url}/older"), Link='</older>; rel="next"')
    assert len(server.requests) == 2


@both_formats
def test_entries_whose_ids_all_change_are_no_news(empty, show, feed):
    def under(scheme, numbers):
        links = {number: f"{scheme}://example.org/{number}" for number in numbers}
        return feed(*(post(number, guid=link, link=link) for number, link in links.items()))

    found = show(under("http", range(12, 0, -1)), under("https", range(13, 1, -1)))
    assert (news(empty), len(found.moved), len(public(empty)), empty.problems()) == (["Post 13"], 11, 13, {})


@both_formats
def test_entries_that_scroll_off_below_a_pinned_one_stay(empty, show, feed):
    show(feed(1, 4, 3, 2), feed(1, 5, 4, 3), feed(1, 8, 7, 6))
    assert (news(empty), len(public(empty))) == (["Post 5", "Post 6", "Post 7", "Post 8"], 8)


@both_formats
def test_a_new_entry_with_the_wrong_year_is_announced_once(empty, show, feed):
    empty.subscribe(ANN)
    show(feed(3, 2, 1), feed(post(4, date=LONG_AGO - timedelta(days=365)), 3, 2))
    assert news(empty) == ["Post 4"]
    empty.approve()
    assert len(empty.send()) == 1
    show(feed(4, 3, 2))
    assert (news(empty), len(public(empty))) == ([], 4)


@both_formats
def test_an_entry_is_taken_down_also_where_every_date_is_the_builds(empty, show, feed):
    def build(day, *numbers):
        return feed(*(post(number, date=LONG_AGO + timedelta(days=day)) for number in numbers))

    show(build(1, 3, 2, 1), build(2, 4, 3, 2), build(3, 3, 2, 1))
    assert (news(empty), sorted(public(empty))) == ([], ["p1", "p2", "p3"])


@both_formats
def test_mail_that_waits_outlasts_one_stale_copy_of_the_feed(empty, show, feed):
    empty.subscribe(ANN)
    show(feed(3, 2, 1), feed(4, 3, 2))
    empty.approve()
    empty.run_jobs()
    show(feed(3, 2, 1))
    assert [mail for mail in empty.send() if mail.recipient == ANN] == []
    show(feed(4, 3, 2))
    assert ([mail.recipient for mail in empty.send()], news(empty)) == ([ANN], [])


def test_entries_that_were_stored_without_an_id_of_their_own_are_no_news(empty, show):
    """Release 0.2.0 kept such entries, though it made no cards of them."""
    link = "https://example.org/log"
    show(rss(1))
    with writing(empty.site) as tx:
        for position, (name, title) in enumerate([("", ""), (link, "A"), (link, "B")], 1):
            keys = {"id": name, "link": name, "title": title, "summary": f"Text {position}", "published": ""}
            tx.add(FeedEntry(position=position, keys=keys, pinned=False, scrolled_off=False))
    shared = [{"link": link, "title": "A", "description": "Text 2"}]
    shared += [{"link": link, "title": "B", "description": "Text 3"}]
    show(rss(2, {"description": "Text 1"}, *shared, 1))
    assert (news(empty), len(public(empty))) == (["Post 2"], 5)
