"""Every kind of ledger behind one interface: `show(cards)` makes it hold these cards, and scans it."""

import csv
import io
import json
from xml.sax.saxutils import escape

from notifier.cards.builtin import card_editing
from notifier.cards.builtin.card_import import read_cards
from tests.support.catalogues import Repository, write

KEYS = ("id", "title", "status", "summary", "url", "publish_date", "geheim")


def card(name, status="Solid", **keys):
    """Returns a record whose title, summary and link are its own."""
    own = {
        "id": name,
        "title": f"Tool {name}",
        "summary": f"About {name}.",
        "url": f"https://x.example/{name}",
    }
    return {**dict.fromkeys(KEYS, ""), **own, "status": status, **keys}


def as_csv(cards):
    text = io.StringIO()
    writer = csv.DictWriter(text, KEYS)
    writer.writeheader()
    writer.writerows(cards)
    return text.getvalue()


def as_page(record):
    return "---\n" + "".join(f"{key}: {json.dumps(value)}\n" for key, value in record.items()) + "---\n"


def as_rss(entries):
    """Takes mappings from an item's element to its text."""
    items = ["".join(f"<{name}>{escape(text)}</{name}>" for name, text in one.items()) for one in entries]
    body = "".join(f"<item>{item}</item>" for item in items)
    return f'<rss version="2.0" xmlns:x="https://x.example/ns"><channel>{body}</channel></rss>'


def sql(pack):
    pack.sql(f"create table tools ({', '.join(KEYS)})")
    pack.configure(ledger={"query": "select * from tools"})

    def show(cards):
        pack.sql("delete from tools")
        rows = [[one[key] for key in KEYS] for one in cards]
        pack.sql(f"insert into tools values ({', '.join('?' * len(KEYS))})", rows=rows)
        pack.scan()

    return show


def sheet(pack):
    pack.use_builtin_ledger(files="cards.csv")

    def show(cards):
        write(pack.folder, {"cards.csv": as_csv(cards)})
        pack.scan()

    return show


def folder(pack):
    pack.use_builtin_ledger(files="cards")

    def show(cards):
        write(pack.folder / "cards", _pages(pack.folder / "cards", cards))
        pack.scan()

    return show


def git(pack):
    repository = Repository(pack.folder / "repository")
    pack.use_builtin_ledger(git=str(repository.folder))

    def show(cards):
        repository.commit(_pages(repository.folder, cards))
        pack.scan()

    return show


def feed(pack):
    """The first card is the newest. A last entry that never changes shows where the feed ends."""
    fields = {key: f"{{{{ x_{key} }}}}" for key in ("status", "publish_date", "geheim")}
    pack.use_builtin_ledger(files="feed.xml", fields=fields)

    def show(cards):
        entries = [
            {"guid": one["id"], "title": one["title"], "description": one["summary"], "link": one["url"]}
            | {f"x:{key}": one[key] for key in fields}
            for one in [*cards, card("the-end")]
        ]
        write(pack.folder, {"feed.xml": as_rss(entries)})
        pack.scan()

    return show


def imports(pack):
    pack.use_builtin_ledger()

    def show(cards):
        batch = read_cards([write(pack.folder, {"cards.csv": as_csv(cards)}) / "cards.csv"])
        card_editing.import_cards(pack.site, "test", batch.cards, card_editing.ImportOptions(prune=True))
        pack.scan()

    return show


def api(pack):
    pack.use_builtin_ledger()
    headers = {"authorization": f"Bearer {pack.newsletter.tokens.add('site', ['cards'])}"}

    def show(cards):
        pack.web.post(
            "/api/v1/cards", json={"cards": cards, "prune": True}, headers=headers
        ).raise_for_status()
        pack.scan()

    return show


KINDS = (sql, sheet, folder, git, feed, imports, api)


def _pages(place, cards):
    removed = dict.fromkeys(path.name for path in place.glob("*.md"))
    return removed | {f"{one['id']}.md": as_page(one) for one in cards}
