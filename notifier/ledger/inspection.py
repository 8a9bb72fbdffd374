"""What a scan would see in a ledger. Nothing is stored."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime

from notifier.ledger import census, sources
from notifier.ledger.reading import Reading
from notifier.ledger.rows import as_text
from notifier.ledger.snapshot import Snapshot, advance
from notifier.site import Site


@dataclass(frozen=True)
class InspectedCard:
    """One card as a scan would see it."""

    id: str
    title: str
    public: bool
    values: dict[str, str | None]
    topics: list[str]
    url: str
    summary: str


@dataclass(frozen=True)
class Inspection:
    """What a scan of the whole ledger would see."""

    rows: int
    public: int
    hidden: int
    skipped: list[str]
    # Watched field -> its commonest values among public cards, with their counts.
    values: dict[str, dict[str, int]]
    without_link: int
    without_summary: int
    cards: list[InspectedCard]
    # The commonest values of the first watched field among the other cards.
    hidden_values: dict[str, int]
    census: census.Census
    warnings: list[str]
    # A public card that shows well what readers would get.
    sample: InspectedCard | None


def inspect_ledger(site: Site, most: int) -> Inspection:
    """Reads the configured ledger as a scan would. It lists the first `most` cards."""
    return inspect_reading(sources.of(site.settings).read(site), most)


def inspect_reading(reading: Reading, most: int) -> Inspection:
    ledger, difference, now = reading.ledger, reading.compare({}), datetime.now(UTC)
    parsed = ((key, reading.parse(difference, key)) for key in list(difference.changed))
    snapshots = (advance(Snapshot(key), row, ledger, now, quiet=True) for key, row in parsed if row)
    cards = [
        InspectedCard(
            one.id,
            one.title,
            one.public,
            {name: one.watched[name] for name in ledger.watch},
            one.topics,
            one.url,
            one.summary,
        )
        for one in snapshots
    ]
    public = [card for card in cards if card.public]

    def commonest(name: str, among: Iterable[InspectedCard]) -> dict[str, int]:
        labels = Counter(ledger.value_label(name, card.values[name] or "(blank)") for card in among)
        return dict(labels.most_common(12))

    readable = (row for row in reading.rows if as_text(row[reading.id_at]) in difference.changed)
    return Inspection(
        rows=len(reading.rows),
        public=len(public),
        hidden=len(cards) - len(public),
        skipped=difference.skipped,
        values={name: commonest(name, public) for name in ledger.watch},
        without_link=sum(not card.url for card in public),
        without_summary=sum(not card.summary for card in public),
        cards=cards[:most],
        hidden_values=commonest(ledger.watch[0], (card for card in cards if not card.public)),
        census=reading.census or census.take(map(reading.record, readable), ledger),
        warnings=list(reading.warnings),
        sample=max(reversed(public), key=lambda card: bool(card.summary) + bool(card.url), default=None),
    )
