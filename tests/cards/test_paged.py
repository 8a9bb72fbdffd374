"""Replies that come in pages, and servers that ask us to wait."""

import hashlib
import json
import threading
from datetime import timedelta
from email.utils import format_datetime
from urllib.parse import parse_qs, urlsplit

import pytest

from notifier.cards import formats
from notifier.cards.builtin.card_import import read_cards
from notifier.cards.sources import web_files
from notifier.core.errors import NotifierError
from tests.support.catalogues import web_server
from tests.support.pack import ANN

# Each way to name the next page: the value of `next_page` for it, and the reply around the records.
ENVELOPES = {
    "next": lambda rows, link: {"count": 7, "next": link, "results": rows},
    "links.next": lambda rows, link: {"data": rows, "links": {"self": "/x", "next": link}, "errors": []},
    "_links.next.href": lambda rows, link: {"items": rows, "_links": {"next": {"href": link}}},
    "@odata.nextLink": lambda rows, link: {"value": rows} | ({"@odata.nextLink": link} if link else {}),
}


class Api:
    """Serves `rows` three to a page, with an ETag. Without an `envelope` it sends a Link header."""

    def __init__(self, server):
        self.server, self.url, self.envelope = server, f"{server.url}/cards", None
        self.rows = [{"id": f"c{number}", "title": f"Card {number}", "status": "Beta"} for number in range(7)]
        # A page's number -> the reply that it gives instead.
        self.instead = {}
        server.answer = self.answer

    def answer(self, request):
        number = int(parse_qs(urlsplit(request.path).query).get("page", ["1"])[0])
        if number in self.instead:
            return self.instead[number]
        rows = self.rows[3 * number - 3 : 3 * number]
        link = f"{self.url}?page={number + 1}&fields=id,title;status" if self.rows[3 * number :] else None
        body = json.dumps(self.envelope(rows, link) if self.envelope else rows)
        headers = {"ETag": hashlib.sha256(body.encode()).hexdigest()}
        if request.headers["If-None-Match"] == headers["ETag"]:
            return 304, {}, ""
        if link and not self.envelope:
            headers["Link"] = f'<{self.url}>; rel="first", <{link}>; REL="next last"'
        return 200, headers, body


@pytest.fixture
def api(empty):
    with web_server() as server:
        served = Api(server)
        empty.use_builtin_ledger(files=served.url)
        yield served


def failure(pack):
    with pytest.raises(NotifierError) as raised:
        pack.scan()
    assert pack.problems() == {"ledger": raised.value.message}
    return raised.value.message


@pytest.mark.parametrize("next_page", [None, *ENVELOPES])
def test_every_page_is_read_and_a_change_on_a_later_one_is_seen(empty, api, next_page):
    api.envelope = ENVELOPES.get(next_page)
    empty.configure(ledger={"next_page": next_page})
    assert empty.scan().cards == 7
    api.rows[4]["status"] = "Solid"
    empty.scan()
    assert empty.news() == {"c4": "Beta>Solid"}


def test_a_page_that_gains_a_second_one_behind_its_etag_is_seen_within_an_hour(empty, api):
    api.rows, later = api.rows[:3], api.rows[3:4]
    empty.scan()
    api.rows += later
    empty.clock.advance(minutes=59)
    empty.scan()
    assert "If-None-Match" in api.server.requests[-1]
    empty.clock.advance(minutes=1)
    assert empty.scan().cards == 4


@pytest.mark.parametrize("next_page", ENVELOPES)
def test_a_next_page_in_the_body_fails_the_read_until_inspect_has_set_it(empty, api, next_page):
    api.envelope = ENVELOPES[next_page]
    fix = f'next_page = "{next_page}"'
    assert fix in failure(empty)
    assert fix in empty.cli("ledger", "check", code=1).err
    assert fix in empty.cli("ledger", "import", api.url, code=1).err
    assert fix in empty.cli("ledger", "inspect", api.url, "--write").out
    assert empty.cli("ledger", "check", "--json").json()["rows"] == 7


@pytest.mark.parametrize("next_page", [None, "links.next"])
def test_an_import_takes_every_page(empty, api, next_page):
    api.envelope = ENVELOPES.get(next_page)
    empty.configure(ledger={"files": None, "next_page": next_page})
    assert "7 added" in empty.cli("ledger", "import", api.url).out


def test_a_cursor_is_not_taken_for_an_address(empty, api):
    api.server.serve(json.dumps({"data": api.rows, "after": "abc123"}))
    empty.configure(ledger={"next_page": "after"})
    assert ('no address under "after"' in failure(empty), len(api.server.requests)) == (True, 1)


def test_a_mistyped_setting_is_no_last_page(empty, api):
    api.envelope = ENVELOPES["links.next"]
    empty.configure(ledger={"next_page": "link.next"})
    assert 'next_page = "links.next"' in failure(empty)


@pytest.mark.parametrize(
    "sign",
    [
        {"has_more": True},
        {"nextPageToken": "abc"},
        {"meta": {"next_cursor": "abc"}},
        {"offset": "itr1/rec2"},
        {"next": 2},
        {"meta": {"pagination": {"page": 1, "pageCount": 3}}},
        {"links": [{"rel": "next", "href": "/cards?page=2"}]},
    ],
)
def test_any_sign_of_more_pages_fails_the_read(empty, api, sign):
    api.server.serve(json.dumps({"data": api.rows, **sign}))
    assert "one page of several" in failure(empty)


@pytest.mark.parametrize(
    "rest", [{"has_more": False, "next": None, "offset": 0, "total_pages": 1}, {"next": "2.0"}]
)
def test_a_reply_that_is_whole_is_read(empty, api, rest):
    api.server.serve(json.dumps({"data": [row | {"next": "/c1"} for row in api.rows], **rest}))
    assert empty.scan().cards == 7


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((500, {}, ""), "page 2 answered 500"),
        ((200, {}, ""), "page 2 gave an empty reply"),
        ((200, {}, '[{"id": "c3"'), "page 2, line 1, is not valid JSON"),
        ((200, {}, '{"id": "busy", "title": "Try later"}'), "page 2 is unlike the other pages"),
        ((200, {}, "Try later"), "page 2 is unlike the other pages"),
        ((200, {"Link": "</cards>; rel=next"}, "[]"), "in a circle"),
        ((200, {"Link": "<?page=2>; rel=next"}, "[]"), "in a circle"),
    ],
)
def test_a_page_that_fails_changes_nothing(empty, api, reply, message):
    empty.scan()
    api.rows[0]["status"], api.instead[2] = "Solid", reply
    assert (message in failure(empty), empty.news()) == (True, {})


@pytest.mark.parametrize(("status", "header"), [(200, "Link"), (302, "Location")])
def test_neither_a_link_nor_a_redirect_leads_to_another_server(empty, api, status, header):
    with web_server() as other:
        other.serve("[]")
        for target in (other.url, api.url.replace("http:", "https:")):
            value = f"<{target}>; rel=next" if header == "Link" else target
            api.instead[2] = status, {header: value}, "[]"
            assert "never leave" in failure(empty)
        assert other.requests == []


def test_later_pages_get_the_first_ones_credentials(empty, api):
    empty.configure(ledger={"files": api.url.replace("//", "//me:secret@")})
    empty.scan()
    assert [one["Authorization"] for one in api.server.requests] == ["Basic bWU6c2VjcmV0"] * 3


def test_the_limits_of_pages_size_and_time_hold_for_all_pages_together(empty, api, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(web_files, "MOST_PAGES", 2)
        assert ("more than 2 pages" in failure(empty), len(api.server.requests)) == (True, 2)
    with monkeypatch.context() as patch:
        patch.setattr(formats, "most_bytes", lambda _: 250)
        assert "larger than" in failure(empty)
    released = threading.Event()

    def stall_on_the_last_page(request):
        if "page=3" in request.path:
            released.wait(10)
        return api.answer(request)

    api.server.answer = stall_on_the_last_page
    # By then we have hung up, which the server would print as an error.
    api.server.handle_error = lambda *_: None
    empty.configure(ledger={"timeout": "0.5s"})
    assert "too long" in failure(empty)
    released.set()


def test_cards_that_move_between_pages_stay_as_they_are(empty, api):
    empty.configure(ledger={"fields": {"id": "{{ file.id }}"}})
    empty.scan()
    api.rows.reverse()
    found = empty.scan()
    assert (found.cards, found.created, found.hidden, found.moved, empty.news()) == (7, 0, 0, {}, {})


def test_a_record_on_two_pages_is_one_card_and_an_empty_last_page_is_none(empty, api):
    api.envelope = lambda rows, link: {"name": "Tools", "items": rows, "next": link}
    empty.configure(ledger={"next_page": "next"})
    api.rows.insert(3, api.rows[2])
    api.instead[3] = 200, {}, json.dumps(api.envelope([], None))
    found = empty.scan()
    assert (found.cards, found.skipped) == (5, [])


def test_a_page_on_which_no_row_is_ticked_as_published_stays_hidden(empty, api):
    api.rows = [{"id": row["id"], "fields": {"title": row["title"]}} for row in api.rows]
    api.rows[0]["fields"]["Published"] = True
    assert empty.cli("ledger", "check", "--json").json()["public"] == 1


def test_tables_and_nested_records_come_in_pages_too(empty, api):
    link = {"Link": "<?page=2>; rel=next"}
    api.instead = {1: (200, link, "id,title\na,A\n"), 2: (200, {}, "id,title\nb,B\n")}
    assert list(read_cards([api.url]).cards) == ["a", "b"]
    first, second = (json.dumps([{"name": name, "releases": [{"cycle": "1"}]}]) for name in "ab")
    api.instead = {1: (200, link, first), 2: (200, {}, second)}
    empty.configure(ledger={"records": "releases", "fields": {"id": "{{ parent.name }} {{ cycle }}"}})
    assert empty.scan().cards == 2


@pytest.mark.parametrize(
    ("status", "asked", "waited"),
    [
        (429, "600", timedelta(minutes=10)),
        (503, timedelta(hours=2), timedelta(hours=2)),
        (429, "9" * 400, timedelta(hours=6)),
    ],
    ids=["seconds", "a date", "for ever"],
)
def test_we_wait_as_asked_also_after_a_restart(empty, api, status, asked, waited):
    empty.scan()
    retry_after = asked if isinstance(asked, str) else format_datetime(empty.clock.now + asked, usegmt=True)
    api.instead[2] = status, {"Retry-After": retry_after}, ""
    message = failure(empty)
    assert ("asked us to wait" in message, "address" in message) == (True, False)
    api.instead.clear()
    api.server.requests.clear()
    empty.configure()
    empty.clock.now += waited - timedelta(seconds=1)
    assert (failure(empty), api.server.requests) == (message, [])
    empty.clock.advance(seconds=1)
    assert (empty.scan().cards, empty.problems()) == (7, {})


@pytest.mark.parametrize("headers", [{}, {"Retry-After": "soon"}, {"Retry-After": "-5"}])
def test_without_a_time_to_wait_the_next_scan_tries_again(empty, api, headers):
    api.instead[1] = 429, headers, ""
    assert "fewer requests" in failure(empty)
    assert "address" not in empty.cli("ledger", "inspect", api.url, code=1).err
    assert len(api.server.requests) == 2
    api.instead.clear()
    assert empty.scan().cards == 7


def test_a_release_waits_with_the_scans(empty, api):
    empty.scan()
    empty.subscribe(ANN)
    api.rows[0]["status"] = "Solid"
    empty.scan()
    empty.approve()
    api.instead[1] = 429, {"Retry-After": "600"}, ""
    failure(empty)
    api.instead.clear()
    empty.run_jobs()
    assert ANN not in empty.states()
    empty.clock.advance(minutes=10)
    assert ANN in [mail.recipient for mail in empty.send()]
