"""The cards that the demo shows: its own samples, or yours."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from notifier.common.errors import ConfigError, NotFound
from notifier.ledger import catalogue, editing, importing, inspection, scan, sources
from notifier.ledger.sources import builtin
from notifier.site import Site
from notifier.store.engine import parse_url

ACTOR = "demo"
_NEWS = {
    "helm-safety": {
        "status": "Solid",
        "reason": "Sample data: this status is invented and the scores are unaudited.",
    },
    "mmlu": {"contamination_risk": "High"},
    "promptbench": {"status": "Promising"},
}


class SampleCards:
    """The cards that ship with the demo, in the built-in ledger."""

    disclaimer = "a demo: statuses are invented, scores unaudited"

    def ledger(self) -> dict[str, Any]:
        """The [ledger] section for these cards."""
        return {"watch": ["status", "lifecycle", "contamination_risk"]}

    def fill(self, site: Site) -> None:
        """Imports the cards, and changes a few so that a draft is waiting."""
        editing.import_cards(site, ACTOR, importing.read_cards([Path(__file__).with_name("cards.yaml")]))
        for card_id, fields in _NEWS.items():
            self._change(site, card_id, fields)

    def make_news(self, site: Site) -> str:
        """Change one more card, and say what happened."""
        self._change(site, "truthfulqa", {"status": "Solid"})
        return "TruthfulQA goes from Promising to Solid, and joins the draft."

    def _change(self, site: Site, card_id: str, fields: dict[str, str]) -> None:
        with site.write(ACTOR) as tx:
            editing.put_card(tx, card_id, {**(builtin.get(tx, card_id) or {}), **fields})


@dataclass(frozen=True)
class OwnCards:
    """A folder, a file or a database. It is only read: the news is that a few of its cards count as new."""

    disclaimer = "a demo"

    source: str
    query: str = ""
    watch: list[str] = field(default_factory=list)
    id_from: str = "id"
    renames: dict[str, str] = field(default_factory=dict)

    def ledger(self) -> dict[str, Any]:
        """The [ledger] section for these cards. A database gets a proposed query unless one was given."""
        settings: dict[str, Any] = {"watch": self.watch or ["status"]}
        path = Path(self.source)
        if "://" in self.source or self.query or path.suffix in (".db", ".sqlite", ".sqlite3"):
            url = self.source if "://" in self.source else f"sqlite:///{path}"
            # From here, not from the demo's own folder.
            url = parse_url(url, Path.cwd(), "--ledger").render_as_string(hide_password=False)
            settings |= {"url": url, **({"query": self.query} if self.query else _proposed(url))}
        return settings

    def fill(self, site: Site) -> None:
        """Reads the cards, and puts a few into the draft as if they were new."""
        if sources.of(site.settings).editable:
            cards = importing.read_cards([Path(self.source)], id_from=self.id_from, renames=self.renames)
            editing.import_cards(site, ACTOR, cards)
        scan.scan(site)
        with site.write(ACTOR) as tx:
            shown = catalogue.showcase(tx, site.settings.digest.max_items)
            if not shown:
                raise NotFound(
                    "None of those cards is public.", "Name the column that holds their status with --watch."
                )
            for card in shown:
                card.settle(None, tx.now)

    def make_news(self, site: Site) -> str:
        return "the draft holds your cards as if they had just shipped. Your ledger is only read."


def _proposed(url: str) -> dict[str, Any]:
    tables = inspection.likely_tables(url, Path.cwd())
    if not tables:
        raise ConfigError(
            "No table there looks like cards.", "Give --query, with id, title and status columns."
        )
    return {"query": tables[0].query, "hidden": tables[0].hidden}
