"""The cards that the demo shows: its own samples."""

from pathlib import Path
from typing import Any

from notifier.cards.builtin import card_editing, card_import
from notifier.cards.sources import builtin_source
from notifier.site import Site
from notifier.store.write_access import writing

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

    def ledger(self, folder: Path) -> dict[str, Any]:
        """Returns the [ledger] section for these cards."""
        return {"watch": ["status", "lifecycle", "contamination_risk"]}

    def fill(self, site: Site) -> None:
        """Imports the cards, and changes a few so that a draft is waiting."""
        batch = card_import.read_cards([Path(__file__).with_name("cards.yaml")])
        card_editing.import_cards(site, ACTOR, batch.cards)
        for card_id, fields in _NEWS.items():
            self._change(site, card_id, fields)

    def make_news(self, site: Site) -> str:
        """Changes one more card, and returns a sentence about that."""
        self._change(site, "truthfulqa", {"status": "Solid"})
        return "TruthfulQA goes from Promising to Solid, and joins the draft."

    def _change(self, site: Site, card_id: str, fields: dict[str, str]) -> None:
        with writing(site, ACTOR) as tx:
            stored = builtin_source.get(tx, card_id) or {}
            card_editing.put_card(tx, card_id, {**stored, **fields})
