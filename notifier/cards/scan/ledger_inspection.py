"""What a scan would see in a ledger. Nothing is stored."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from notifier.cards import sources
from notifier.cards.scan.census import Census, Tally
from notifier.cards.scan.snapshot import Occasion, Quiet, Snapshot, advance
from notifier.cards.sources.ledger_reading import Reading, RowChanges
from notifier.config.settings import Ledger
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
    census: Census
    warnings: list[str]
    # A public card that shows well what readers would get.
    sample: InspectedCard | None


def inspect_ledger(site: Site, most: int) -> Inspection:
    """Returns what a first scan would make of the configured ledger. It lists the first `most` cards."""
    return inspect_reading(sources.of(site.settings).read(site), most)


def inspect_reading(reading: Reading, most: int) -> Inspection:
    """Returns what a first scan would make of this reading. It lists the first `most` cards."""
    ledger = reading.ledger
    difference = reading.compare({})
    tally = Tally(ledger)
    cards = list(_cards(reading, difference, tally))
    public = [card for card in cards if card.public]
    hidden = [card for card in cards if not card.public]
    return Inspection(
        rows=len(reading.rows),
        public=len(public),
        hidden=len(hidden),
        skipped=difference.skipped,
        values={name: _commonest(ledger, name, public) for name in ledger.watch},
        without_link=sum(not card.url for card in public),
        without_summary=sum(not card.summary for card in public),
        cards=cards[:most],
        hidden_values=_commonest(ledger, ledger.watch[0], hidden),
        census=tally.census(reading.skipped_files),
        warnings=list(reading.warnings),
        sample=max(reversed(public), key=_fullness, default=None),
    )


def _cards(reading: Reading, difference: RowChanges, tally: Tally) -> Iterator[InspectedCard]:
    occasion = Occasion(reading.ledger, reading.calendar.now)
    for card_id in list(difference.changed):
        parsed = reading.parse(difference, card_id)
        if parsed is None:
            continue
        record, seen = parsed
        card = advance(Snapshot(card_id), seen, occasion, row_hash="", quiet=Quiet.BASELINE)
        tally.add(record, card)
        yield InspectedCard(
            id=card.id,
            title=card.title,
            public=card.public,
            values={name: card.watched[name] for name in reading.ledger.watch},
            topics=card.topics,
            url=card.url,
            summary=card.summary,
        )


def _commonest(ledger: Ledger, name: str, cards: Iterable[InspectedCard]) -> dict[str, int]:
    labels = Counter(ledger.value_label(name, card.values[name] or "(blank)") for card in cards)
    return dict(labels.most_common(12))


def _fullness(card: InspectedCard) -> int:
    return bool(card.summary) + bool(card.url)
