"""Tells an editor how the draft has changed since their page showed it."""

from dataclasses import dataclass

from notifier.drafts.draft import Draft
from notifier.ledger import catalogue
from notifier.site import Tx


@dataclass(frozen=True)
class ShownDraft:
    """The items that a page showed, small enough for its form to carry back."""

    # Card id -> its `mark` and `values_mark`, in the draft's order.
    items: dict[str, tuple[str, str]]

    @classmethod
    def of(cls, draft: Draft) -> "ShownDraft":
        return cls({item.news.card_id: (item.mark, item.values_mark) for item in draft.items})

    def dump(self) -> str:
        return "\t".join(f"{mark} {values} {card_id}" for card_id, (mark, values) in self.items.items())

    @classmethod
    def load(cls, text: str) -> "ShownDraft":
        """Reads what `dump` gave. Whatever is malformed is left out."""
        rows = (row.split(" ", 2) for row in text.split("\t"))
        return cls({row[2]: (row[0], row[1]) for row in rows if len(row) == 3})

    def differences(self, tx: Tx, draft: Draft, subject: str, intro: str) -> list[str]:
        """One sentence for each way in which `draft` differs from what the page showed."""
        found = []
        for item in draft.items:
            news = item.news
            moves = (
                ", ".join(f"{change.label} {' → '.join(change.path)}" for change in news.changes) or "results"
            )
            if news.card_id not in self.items:
                found.append(f"Added: {news.title} ({moves}).")
            elif item.values_mark != self.items[news.card_id][1]:
                found.append(f"Changed again: {news.title} ({moves}).")
            elif item.mark != self.items[news.card_id][0]:
                found.append(f"Reworded: the text or note of {news.title}.")
        gone = self.items.keys() - {item.news.card_id for item in draft.items}
        found += [f"Gone: {card.title}." for card in catalogue.by_id(tx, gone).values()]
        if subject != draft.own_subject:
            found.append(f"The subject is now: {draft.subject}")
        if intro.splitlines() != draft.intro.splitlines():
            found.append("The intro was edited.")
        return found or ["The items are in another order, or the draft was approved and has come back."]
