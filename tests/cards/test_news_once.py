"""Whatever happens to the records on the way, each real change is announced once, and nothing else is."""

import random
from datetime import timedelta
from email.utils import format_datetime

import pytest

from notifier.core.errors import NotifierError
from tests.support.catalogues import write
from tests.support.ledgers import as_page, as_rss, card
from tests.support.samples import sample

STEPS = sample(usual=15, thorough=30)


class Site:
    """A publisher's cards by their title, and what our readers should have been told of them."""

    def __init__(self, pack, seed):
        self.pack, self.random, self.made = pack, random.Random(seed), 0
        self.cards, self.broken, self.owed = {}, set(), {}
        for _ in range(6):
            self.add()
        self.owed.clear()

    def fresh_name(self):
        self.made += 1
        return f"n{self.made}"

    def pick(self):
        return self.random.choice([one for title, one in self.cards.items() if title not in self.broken])

    def add(self):
        self.pack.clock.advance(days=1)
        new = card(self.fresh_name(), "Stage 0", at=self.pack.clock.now - timedelta(hours=1))
        self.cards[new["title"]] = new | {"path": new["id"]}
        self.owed[new["title"]] = "Stage 0"

    def change(self):
        one = self.pick()
        old, one["status"] = one["status"], f"Stage {self.fresh_name()}"
        self.owed[one["title"]] = f"{old}>{one['status']}"

    def rekey(self):
        self.pick()["id"] = self.fresh_name()

    def rekey_all(self):
        for title, one in self.cards.items():
            if title not in self.broken:
                one["id"] = self.fresh_name()

    def rekey_and_change(self):
        self.change()
        self.rekey_all()

    def announced(self):
        """Releases the draft, and returns its items by title."""
        items = self.pack.draft().items
        if items:
            self.pack.approve()
            self.pack.run_jobs()
        return {item.news.title: ">".join(item.news.changes[0].path) for item in items}


class Folder(Site):
    def steps(self):
        return [
            self.add,
            self.change,
            self.rekey,
            self.rekey_all,
            self.rekey_and_change,
            self.move,
            self.spoil,
        ]

    def move(self):
        self.pick()["path"] = f"{self.fresh_name()}/{self.fresh_name()}"

    def spoil(self):
        """Breaks a page, or mends one."""
        if self.broken:
            self.broken.clear()
        else:
            self.broken.add(self.pick()["title"])

    def publish(self):
        place = self.pack.folder / "source"
        files = dict.fromkeys(path.relative_to(place).as_posix() for path in place.rglob("*.md"))
        for title, one in self.cards.items():
            text = as_page({key: one[key] for key in ("id", "title", "status", "summary", "url")})
            files[f"{one['path']}.md"] = text[:-5] if title in self.broken else text
        write(place, files)
        return {"files": "source"}


class Feed(Site):
    """It shows the latest five cards."""

    cut = False

    def steps(self):
        return [
            self.add,
            self.add,
            self.change,
            self.rekey,
            self.rekey_all,
            self.rekey_and_change,
            self.spoil,
        ]

    def shown(self):
        return list(self.cards.values())[:-6:-1]

    def pick(self):
        return self.random.choice(self.shown())

    def spoil(self):
        self.cut = True

    def publish(self):
        entries = [
            {"guid": one["id"], "title": one["title"], "link": one["url"], "x:status": one["status"]}
            | {"pubDate": format_datetime(one["at"])}
            for one in self.shown()
        ]
        write(self.pack.folder, {"feed.xml": as_rss(entries)[: -60 if self.cut else None]})
        return {"files": "feed.xml", "fields": {"status": "{{ x_status }}"}}


@pytest.mark.parametrize("seed", range(sample(usual=1, thorough=3)))
@pytest.mark.parametrize("kind", [Folder, Feed])
def test_each_real_change_is_announced_once_and_nothing_else(empty, kind, seed):
    site = kind(empty, seed)
    empty.use_builtin_ledger(**site.publish())
    known = empty.scan().cards
    for _ in range(STEPS):
        step = site.random.choice(site.steps())
        step()
        site.publish()
        if getattr(site, "cut", False):
            with pytest.raises(NotifierError):
                empty.scan()
            site.cut = False
            site.publish()
        empty.scan()
        known += step == site.add
        assert site.announced() == site.owed, step.__name__
        site.owed.clear()
    assert empty.web.get("/cards").text.count("<h2><a") == known
