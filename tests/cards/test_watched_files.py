"""Folders, repositories, URLs and feeds as the scheduler scans them."""

import socket
from datetime import timedelta
from functools import partial

import pytest

from notifier.cards import formats
from notifier.cards.builtin import card_editing
from notifier.cards.builtin.card_import import read_cards
from notifier.core.errors import NotifierError
from tests.support.catalogues import Repository, page, web_server, write
from tests.support.pack import ANN


@pytest.fixture
def server():
    with web_server() as running:
        yield running


@pytest.fixture
def repository(tmp_path):
    made = Repository(tmp_path / "repository")
    made.commit({"cards/a.md": page(), "cards/b.md": page(), "other.md": page()})
    return made


@pytest.fixture(params=["folder", "git"])
def change(request, empty, tmp_path):
    """Changes files of a source that has been scanned once, and scans again."""
    if request.param == "git":
        repository = request.getfixturevalue("repository")
        empty.use_builtin_ledger(git=str(repository.folder), files="cards")

        def store(files):
            repository.commit({f"cards/{name}": text for name, text in files.items()})
    else:
        store = partial(write, empty.folder / "cards")
        store({"a.md": page(), "b.md": page()})
        empty.use_builtin_ledger(files="cards")
    assert (empty.scan().cards, empty.news()) == (2, {})
    return lambda files: (store(files), empty.scan())[1]


def is_public(pack, card):
    return pack.web.get(f"/cards/{card}").status_code == 200


def test_new_changed_hidden_and_deleted_files(empty, change):
    found = change(
        {"a.md": page("Retired"), "b.md": None, "c.md": "# C", "d.md": page(draft="true"), "e.json": "{}"}
    )
    assert (empty.news(), found.hidden) == ({"a": "Solid>Retired", "c": "published"}, 1)
    assert found.notes == [
        'Without a status, and taken as "published": 1 card.',
        'Hidden: 1 because draft is "true".',
    ]
    assert "outside ledger" in empty.cli("ledger", "export", code=2).err


@pytest.mark.parametrize("broken", ["---\nstatus: Solid\ndraft: true", "", "---\nstatus: [a\n---"])
def test_a_broken_file_is_named_and_its_card_waits(empty, change, broken):
    empty.subscribe(ANN)
    change({"a.md": page("Retired")})
    empty.approve()
    change({"a.md": broken, "b.md": page("Beta")})
    assert ("a.md" in empty.problems()["rows"], is_public(empty, "a"), empty.news()) == (
        True,
        True,
        {"b": "Solid>Beta"},
    )
    change({"c.md": page()})
    assert (empty.send(), is_public(empty, "a")) == ([], True)
    change({"a.md": page("Retired")})
    assert (len(empty.send()), empty.problems()) == (1, {})


def test_a_file_that_was_broken_at_the_first_scan_is_no_news_when_mended(empty):
    write(empty.folder / "cards", {"a.md": page(), "b.md": "---\nstatus: Solid"})
    empty.use_builtin_ledger(files="cards")
    empty.scan()
    for files in ({"c.md": page()}, {"b.md": page()}):
        write(empty.folder / "cards", files)
        empty.scan()
    assert (list(empty.news()), is_public(empty, "b")) == (["c"], True)


def test_nothing_is_parsed_until_a_file_the_mapping_or_a_publish_date_moves(empty, change, monkeypatch):
    tomorrow = (empty.clock() + timedelta(days=1)).isoformat()
    change({"c.md": page(publishDate=tomorrow)})
    parsed, read = [], formats.read
    monkeypatch.setattr(formats, "read", lambda file, options: parsed.append(file) or read(file, options))
    assert (empty.scan().cards, parsed, empty.news()) == (3, [], {})
    empty.clock.advance(days=1)
    empty.scan()
    assert list(empty.news()) == ["c"]
    empty.configure(ledger={"fields": {"title": "No. {{ file.stem }}"}})
    empty.scan()
    assert empty.draft().items[0].news.title == "No. c"


def test_an_imported_card_appears_on_its_publish_date(empty):
    empty.use_builtin_ledger()
    later = (empty.clock() + timedelta(days=2)).date()
    batch = read_cards([write(empty.folder / "cards", {"a.md": page(publishDate=later)})])
    card_editing.import_cards(empty.site, "test", batch.cards)
    assert not is_public(empty, "a")
    empty.clock.advance(days=2)
    empty.scan()
    assert empty.news() == {"a": "Solid"}


@pytest.mark.parametrize(
    "ledger",
    [{"include": ["*.rst"]}, {"records": "items"}, {"fields": {"status": "{{ state }}"}}, {"files": "gone"}],
)
def test_a_mapping_that_matches_nothing_changes_nothing(empty, change, ledger):
    empty.configure(ledger=ledger)
    with pytest.raises(NotifierError):
        empty.scan()
    assert (list(empty.problems()), is_public(empty, "a")) == (["ledger"], True)


def test_a_card_that_loses_its_status_keeps_its_last(empty, change):
    change({"c.md": page("Draft")})
    found = change({"a.md": "# A", "c.md": "---\nstauts: Draft\n---"})
    assert (empty.news(), is_public(empty, "a"), is_public(empty, "c")) == ({}, True, False)
    assert "lost their status" in found.notes[0]


def test_showing_drafts_announces_nothing(empty, change):
    change({"c.md": page("Draft")})
    empty.configure(ledger={"hidden": {}})
    empty.scan()
    assert (is_public(empty, "c"), empty.news()) == (True, {})


def test_only_the_branchs_commits_count_and_its_links_are_not_followed(empty, repository, tmp_path):
    repository.git("switch", "-c", "live")
    (repository.folder / "cards/link.md").symlink_to(write(tmp_path, {"secret.md": page()}) / "secret.md")
    repository.commit({"cards/c.md": page()})
    repository.git("switch", "main")
    write(repository.folder, {"cards/uncommitted.md": page()})
    empty.use_builtin_ledger(git=str(repository.folder), branch="live", include=["cards/"])
    found = empty.scan()
    assert (found.cards, is_public(empty, "cards/c"), "link.md" in found.notes[-1]) == (3, True, True)
    empty.configure(ledger={"branch": "nope"})
    assert "nope" in empty.cli("scan", code=1).err


def test_a_repository_on_a_plain_web_server(empty, repository, server):
    repository.git("update-server-info")

    def answer(request):
        file = repository.folder / ".git" / request.path.partition("?")[0].removeprefix("/r.git/")
        return (200, {}, file.read_bytes()) if file.is_file() else (404, {}, "")

    server.answer = answer
    empty.use_builtin_ledger(git=server.url.replace("//", "//me:s3cret@") + "/r.git")
    assert empty.scan().cards == 3
    assert not any(
        b"s3cret" in file.read_bytes()
        for file in (empty.folder / ".ledger-cache").rglob("*")
        if file.is_file()
    )


@pytest.mark.parametrize("key", ["git", "files"])
@pytest.mark.parametrize("status", [401, 500])
def test_credentials_appear_nowhere(empty, repository, server, caplog, key, status):
    server.serve("No", status)
    url = server.url.replace("//", "//me:s3cret@") + "/cards" + "?key=s3cret" * (key == "files")
    empty.use_builtin_ledger(**{key: url})
    said = [
        empty.cli(*command, code=1) for command in (["scan"], ["ledger", "check"], ["ledger", "inspect", url])
    ]
    assert "127.0.0.1" in said[0].err
    assert "s3cret" not in repr([said, empty.dump(), caplog.text])


@pytest.mark.parametrize("key", ["git", "files"])
def test_a_server_that_never_answers_is_given_up(empty, repository, key):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        empty.use_builtin_ledger(**{key: f"http://127.0.0.1:{silent.getsockname()[1]}/x"}, timeout="0.5s")
        assert "too long" in empty.cli("scan", code=1).err


@pytest.mark.parametrize(
    ("path", "kind", "text"),
    [
        ("/pub?output=csv", "text/csv", "id,title,status\r\na,A,STATUS"),
        ("/raw", "text/plain", "- id: a\n  status: STATUS"),
        ("/c.json", "text/html", '[{"id": "a", "status": "STATUS"}]'),
    ],
)
def test_a_url_is_asked_whether_it_has_changed(empty, server, path, kind, text):
    def answer(request):
        if not request.path.startswith("/moved"):
            return 302, {"Location": "/moved"}, ""
        if request.headers["If-None-Match"] == status:
            return 304, {}, ""
        return 200, {"Content-Type": kind, "ETag": status}, text.replace("STATUS", status)

    server.answer, status = answer, "Beta"
    empty.use_builtin_ledger(files=server.url + path)
    assert [empty.scan().cards, empty.scan().cards, server.requests[-1]["If-None-Match"]] == [1, 1, "Beta"]
    status = "Solid"
    empty.scan()
    assert empty.news() == {"a": "Beta>Solid"}


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((503, {}, "id,title\nb,B"), "answered 503"),
        ((200, {}, "<!DOCTYPE html><title>Sign in</title>"), "web page"),
        ((200, {}, ""), "empty"),
        ((200, {}, "id,title,status,draft\n"), "no cards"),
        ((200, {}, "Service unavailable"), "no header"),
        ((200, {"Content-Length": 999}, "id,title\nb,B\n"), "Cannot fetch"),
        ((200, {}, "id,title,status,draft\na,A,Solid,\nb,B,Sol"), "middle of line 3"),
        ((200, {}, "id,title,status\na,A,Solid\nb,B,Solid"), 'column "draft"'),
        ((200, {}, "id,title,stage,draft\na,A,Solid,"), 'column "status"'),
        ((200, {}, "title,status,draft\nUnavailable,503,"), "none of the cards"),
        ((302, {"Location": "/c.csv"}, ""), "redirects"),
        ((302, {"Location": "file:///etc/hostname"}, ""), "Cannot fetch"),
    ],
)
def test_a_bad_reply_changes_nothing(empty, server, reply, message):
    server.serve("id,title,status,draft\na,A,Solid,")
    empty.use_builtin_ledger(files=f"{server.url}/c.csv")
    empty.scan()
    server.answer = lambda request: reply
    assert message in empty.cli("scan", code=1).err
    assert ([key[:6] for key in empty.problems()], is_public(empty, "a"), empty.news()) == (
        ["ledger"],
        True,
        {},
    )


def rss(*numbers):
    item = "<item><guid>e{0}</guid><title>E {0}</title><pubDate>0{0} Jan 2020 10:00 GMT</pubDate>{1}</item>"
    more = "<link>https://example.org/e</link><description>&lt;p&gt;Is &lt;b&gt;new&lt;/b&gt;.</description>"
    return f'<rss version="2.0"><channel>{"".join(item.format(one, more) for one in numbers)}</channel></rss>'


def atom(*numbers):
    entry = (
        "<entry><id>e{0}</id><title>E</title><updated>2020-01-0{0}T10:00:00Z</updated><summary>Is "
        "new.</summary></entry>"
    )
    return f'<feed xmlns="http://www.w3.org/2005/Atom">{"".join(map(entry.format, reversed(numbers)))}</feed>'


@pytest.mark.parametrize("feed", [rss, atom])
def test_an_entry_that_scrolls_off_stays_and_one_missing_from_the_middle_is_deleted(empty, server, feed):
    empty.use_builtin_ledger(files=f"{server.url}/feed")
    for numbers in ((4, 3, 2), (6, 5, 4), (7, 6, 4), (7, 6, 4, 3, 2, 1)):
        server.serve(feed(*numbers))
        empty.scan()
    assert [number for number in range(1, 8) if is_public(empty, f"e{number}")] == [2, 3, 4]
    assert {item.news.card_id: item.news.summary for item in empty.draft().items} == {
        "e6": "Is new.",
        "e7": "Is new.",
    }
    for cut in (feed(9, 8, 7)[:-60], feed()):
        server.serve(cut)
        empty.cli("scan", code=1)
    assert len(empty.news()) == 2
