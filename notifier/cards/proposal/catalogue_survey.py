"""Finds the sets of like records among a catalogue's files, and how much each looks like cards."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from notifier.cards import formats
from notifier.cards.formats import nested_records, page_records, table_records
from notifier.cards.formats.format_types import NAMING, File, FormatOptions, Found
from notifier.cards.proposal.usual_names import LIKELY
from notifier.cards.records import card_keys
from notifier.core.errors import NotifierError
from notifier.core.files.documents import Tree
from notifier.core.text import fold

# Values by which a status shows under a key of any name.
_LIFECYCLE = re.compile(
    r"\b(?:draft|proposed|provisional|review|accepted|approved|final|finished|rejected|withdrawn|deferred|superseded"
    r"|(?:in)?active|deprecated|archived|retired|experimental|alpha|beta|stable|sandbox|incubating|graduated"
    r"|planned|shipped|released|done|adopt|trial|assess|hold|stage \d)\b"
)
_VERSION_KEY = re.compile(r"(?:latest|current)(?:_?(?:version|release))?|version")


class SurveyedRecord(NamedTuple):
    path: str
    found: Found
    # What a template would see of it.
    values: dict[str, Tree]

    def text(self, key: str) -> str:
        """The key's value if that is one piece of text, or else nothing."""
        value = self.values.get(key)
        return value.strip() if isinstance(value, str) else ""

    def own(self, key: str) -> str:
        """As `text`, but an id that only its path gave is none."""
        return "" if key == "id" and self.text(key) == self.found.fallback.get(key) else self.text(key)


class StatusKey(NamedTuple):
    """The key that holds the status, and how good the evidence is, up to 1."""

    key: str
    certainty: float


@dataclass
class RecordSet:
    """The records that one value of `records` finds in the files of one kind."""

    way_in: str
    records: list[SurveyedRecord]

    @cached_property
    def keys(self) -> list[str]:
        return list(dict.fromkeys(key for one in self.records for key in one.values))

    @cached_property
    def statuses(self) -> list[StatusKey]:
        """The keys that may hold the status, the likeliest first."""
        found = [StatusKey(key, certainty) for key in self.keys if (certainty := self._certainty(key))]
        return sorted(found, key=lambda one: -(one.certainty**2) * len(self.having(one.key)))

    @cached_property
    def cards(self) -> list[SurveyedRecord]:
        """Those with a status, or if the set has none, those with a name."""
        if self.statuses:
            return self.having(self.statuses[0].key)
        return [one for one in self.records if any(map(one.text, NAMING))]

    @property
    def score(self) -> float:
        # An index or a summary often repeats what the cards' own files say.
        own_files = 1 if not self.way_in else 0.5 if self.way_in == formats.TABLE else 0.8
        has_metadata = sum(bool(one.found.raw) for one in self.cards) / (len(self.cards) or 1)
        certainty = (
            self.statuses[0].certainty
            if self.statuses
            else 0.01 + 0.04 * has_metadata / (1 + bool(self.way_in))
        )
        return certainty * own_files * len(self.cards)

    def having(self, key: str) -> list[SurveyedRecord]:
        return [one for one in self.records if one.text(key)]

    def _certainty(self, key: str) -> float:
        values = [fold(one.found.plain(one.text(key)[:200])) for one in self.having(key)]
        distinct = set(values)
        # A few pages marked as drafts do not make the others lack a status.
        if (
            len(values) < max(len(self.records) / 20, min(2, len(self.records) / 2))
            or not distinct
            or (distinct == {"draft"} and len(values) < len(self.records) / 2)
        ):
            return 0
        if key == "status":
            return 1
        if _VERSION_KEY.fullmatch(key) and _most(re.match(r"v?\d+\.\d", one) for one in values):
            return 0.4
        if (
            key in NAMING
            or len(distinct) > max(8, len(values) / 4)
            or not _most(len(one) <= 40 for one in values)
        ):
            return 0
        if key in LIKELY["status"] or key.endswith("_status"):
            return 0.85
        return 0.7 if len(distinct) > 1 and _most(_LIFECYCLE.search(one) for one in values) else 0


def survey(files: Sequence[File], options: FormatOptions) -> list[RecordSet]:
    """The likeliest first. With `options.records`, only that way into the files is tried."""
    sets: defaultdict[tuple[str, str], list[SurveyedRecord]] = defaultdict(list)
    for file in files:
        kind = next(
            (
                kinds[0]
                for kinds in (page_records.MARKDOWN, nested_records.JSON, nested_records.YAML)
                if file.suffix in kinds
            ),
            file.suffix,
        )
        # A table whose first column we do not know still shows its header by its status.
        lenient = (
            replace(options, naming={*NAMING, *LIKELY["status"], *options.naming})
            if file.suffix in table_records.SUFFIXES
            else options
        )
        ways = [options.records]
        with suppress(NotifierError):
            ways += [] if options.records else formats.ways_in(file, options)
        for way in ways:
            # What is broken is reported when the proposal is tried.
            with suppress(NotifierError):
                sets[kind, way] += _records(file, formats.read(file, replace(lenient, records=way)))
    found = [RecordSet(way, its) for (_, way), its in sets.items()]
    return sorted((one for one in found if one.cards), key=lambda one: -one.score)


def _records(file: File, found: Iterable[Found]) -> list[SurveyedRecord]:
    def values(one: Found) -> dict[str, Tree]:
        own = {key: value for key, value in card_keys.keyed(one.raw).items() if value}
        return own | {
            key: value for key, value in (one.fallback | one.context).items() if value and key not in own
        }

    return [SurveyedRecord(file.path, one, values(one)) for one in found if not one.flaw]


def _most(findings: Iterable[object]) -> bool:
    judged = list(map(bool, findings))
    return sum(judged) >= 0.6 * len(judged)
