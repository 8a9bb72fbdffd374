"""Chooses a catalogue's mapping step by step: the records, the id, the status, and then the other fields."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple

from notifier.cards import formats
from notifier.cards.formats import nested_records
from notifier.cards.formats.format_types import File
from notifier.cards.mapping.file_selection import FileSelection
from notifier.cards.proposal import (
    field_proposal,
    identity_proposal,
    link_proposal,
    pattern_proposal,
    record_sets,
    set_ranking,
    status_proposal,
)
from notifier.cards.proposal.identity_proposal import Identity
from notifier.cards.proposal.questions import Answer, Ask, Question
from notifier.cards.proposal.record_sets import RecordSet
from notifier.cards.proposal.repository_history import History
from notifier.cards.proposal.status_proposal import Candidate, State
from notifier.cards.proposal.surveyed_records import FOLDER_NAME, HEADING, PATH, STEM, Reader, Surveyed
from notifier.cards.proposal.usual_names import hiding_flags
from notifier.config.settings import DEFAULT_HIDDEN
from notifier.core.card_facts import DEFAULT_STATUS
from notifier.core.text import count, listing, natural_key, shorten

# How much is parsed of the files' earlier versions.
_MOST_BYTES_OF_HISTORY = 15 * 1024**2


class _Choice(NamedTuple):
    """Which records are read: the values of `records`, `include` and `exclude`."""

    way: str
    include: list[str]
    exclude: list[str]

    def selection(self) -> FileSelection:
        return FileSelection(self.include, self.exclude)

    def settings(self) -> dict[str, Any]:
        return {"include": self.include, "exclude": self.exclude, "records": self.way}


class _Status(NamedTuple):
    """Where the status is: the keys that hold it, and the template for its field. Either may be empty."""

    keys: Sequence[str]
    template: str


# A person has answered that there is none. Without the template, a key called `status` would still be read.
_DECLINED = _Status(keys=(), template=DEFAULT_STATUS)


class MappingChoice:
    """Settles what `given` leaves open. `notes` has a sentence for each choice that a person should check."""

    def __init__(
        self, files: Sequence[File], *, history: History, given: Mapping[str, Any], ask: Ask
    ) -> None:
        self._files, self._history, self._given, self._ask = files, history, given, ask
        self._given_fields: Mapping[str, str] = given.get("fields", {})
        self._reader = Reader(given.get("encoding"))
        self.notes: list[str] = []
        self.runners_up: list[str] = []

    def section(
        self, where: Mapping[str, str], site_files: Sequence[File], *, is_one_file: bool
    ) -> dict[str, Any]:
        """Returns the keys of [ledger] that say how the files become cards.

        It is empty if none has records.
        """
        sets = record_sets.survey(self._files, self._reader, self._given.get("records"))
        if not sets:
            return {}
        choice = self._choose_records(sets, is_one_file=is_one_file)
        found = self._taken(choice)
        if not found.records:
            return choice.settings()
        cards = found.records
        identity = self._choose_identity(found)
        status = self._choose_status(found, identity, choice)
        if FOLDER_NAME in status.keys:  # a card keeps its id when it moves to another folder
            identity = _across_folders(identity, found)
        fields = {
            "id": _id_template(identity, found),
            "title": identity_proposal.title_template(found),
            "status": status.template,
            "summary": field_proposal.summary_template(cards),
            "topics": field_proposal.topics_template(cards, not_these=status.keys),
            "url": link_proposal.field_template(cards, site_files, where),
        }
        return {
            **choice.settings(),
            "repeats": "last" if identity.repeats else None,
            **_hiding(cards),
            "fields": {name: template for name, template in fields.items() if template},
        }

    def _choose_records(self, sets: Sequence[RecordSet], *, is_one_file: bool) -> _Choice:
        """Returns which records are the cards. It asks if several sets could be, or the best one is poor."""
        files_are_given = is_one_file or "include" in self._given
        ranking = set_ranking.rank(sets, self._history.commits)
        choices = [self._choice_of(one, files_are_given=files_are_given) for one in ranking.candidates]
        choices = self._without_those_covered(choices)
        choice = choices[0]
        is_doubtful = not files_are_given and self._is_a_poor_pick(choice)
        if len(choices) > 1 or is_doubtful:
            choices += _both(choices)
            answers = [Answer.of(_describe(self._taken(one)), one.settings()) for one in choices]
            choice = choices[self._ask(Question("Which records are the cards?", answers))]
        selection = choice.selection()
        self.runners_up = [_describe(one) for one in ranking.runners_up if not selection.takes(one.paths[0])]
        return choice

    def _is_a_poor_pick(self, choice: _Choice) -> bool:
        """Returns whether a choice leaves files out, and takes no more than any repository has."""
        found = self._taken(choice)
        return len(found.paths) < len(self._files) and set_ranking.is_too_little(found)

    def _choice_of(self, found: RecordSet, *, files_are_given: bool) -> _Choice:
        exclude = list(self._given.get("exclude", ()))
        if files_are_given:
            return _Choice(found.way, list(self._given.get("include", ())), exclude)
        include, strays = pattern_proposal.patterns(found, self._files, self._reader)
        exclude += strays
        shows_drafts = self._given.get("hidden") == {}
        if not shows_drafts:
            exclude += _folders_of_drafts(found)
        return _Choice(found.way, include, exclude)

    def _without_those_covered(self, choices: Sequence[_Choice]) -> list[_Choice]:
        """Returns the choices without those whose records a likelier one reads too."""
        kept = [choices[0]]
        for choice in choices[1:]:
            selections = [one.selection() for one in kept if one.way == choice.way]
            paths = self._taken(choice).paths
            if not all(any(selection.takes(path) for selection in selections) for path in paths):
                kept.append(choice)
        return kept

    def _taken(self, choice: _Choice) -> RecordSet:
        """Returns the records that a scan would read."""
        return RecordSet(choice.way, self._records_in(self._files, choice))

    def _records_in(self, files: Sequence[File], choice: _Choice) -> list[Surveyed]:
        if choice.include or choice.exclude:
            selection = choice.selection()
            files = [file for file in files if selection.takes(file.path)]
        return [record for file in files for record in self._reader.records(file, choice.way)]

    def _choose_identity(self, found: RecordSet) -> Identity:
        """Returns what names a card, and asks if that is not sure.

        If the id is given, it returns only our own guess, by which the cards are followed through history.
        """
        verdict = identity_proposal.judge(found, link_key=link_proposal.own_key(found.records))
        if "id" in self._given_fields:
            return replace(verdict.candidates[0], repeats=False)
        if verdict.is_sure:
            return verdict.candidates[0]
        answers = []
        for identity in verdict.candidates:
            cards = len(set(map(identity.of, found.records)))
            description = (
                f"{listing(identity.keys)}: {len(found.records):,} records become {count(cards, 'card')}"
            )
            answers.append(Answer.of(description, {"fields": {"id": identity.template}, "repeats": "last"}))
        chosen = self._ask(Question("No key tells all records apart. Which names a card?", answers))
        return verdict.candidates[chosen]

    def _choose_status(self, found: RecordSet, identity: Identity, choice: _Choice) -> _Status:
        """Returns where the status is, and asks if that is not sure. It proposes none if one is given."""
        if "status" in self._given_fields or "watch" in self._given:
            return _no_status(found)
        verdict = status_proposal.judge(
            found.records,
            self._states(found, identity, choice),
            not_these=(*identity.keys, identity_proposal.naming_key(found)),
            describing=[HEADING] if found.way == formats.LIST else [],
        )
        if not verdict.is_sure:
            return self._ask_for_the_status(verdict.candidates, found)
        if not verdict.candidates:
            self.notes.append("Nothing looks like a status, so only new cards are news.")
            return _no_status(found)
        status = verdict.candidates[0]
        if "status" not in status.keys:
            self.notes.append(f"The status is taken from {_evidence_for(status)}.")
        return _status_in(status, found)

    def _ask_for_the_status(self, candidates: Sequence[Candidate], found: RecordSet) -> _Status:
        answers = []
        for one in candidates:
            template = _status_in(one, found).template or "{{ status }}"
            answers.append(Answer.of(_evidence_for(one), {"fields": {"status": template}}))
        answers.append(Answer.of("None: only new cards are news", {"fields": {"status": DEFAULT_STATUS}}))
        chosen = self._ask(Question("Which key is the status?", answers))
        if chosen < len(candidates):
            return _status_in(candidates[chosen], found)
        return _DECLINED

    def _states(self, found: RecordSet, identity: Identity, choice: _Choice) -> list[State]:
        """Returns the cards at some moments, the oldest first: after each edition, or at earlier commits."""
        if identity.has_editions:
            return _after_each_edition(found, identity)
        identity = _across_folders(identity, found)
        states: list[State] = [_by_id(found.records, identity)]
        most_bytes = self._reader.bytes_parsed + _MOST_BYTES_OF_HISTORY
        for commit in self._history.moments(choice.selection()):
            if self._reader.bytes_parsed > most_bytes:
                break
            fetched = self._history.files_at(commit, choice.selection())
            if fetched is None:
                break
            records = self._records_in(fetched.files or [], choice)
            states.append(_by_id(records, identity))
        return states[::-1]


def _status_in(candidate: Candidate, found: RecordSet) -> _Status:
    template = status_proposal.field_template(candidate, has_a_file_each=found.has_a_file_each)
    return _Status(keys=candidate.keys, template=template)


def _no_status(found: RecordSet) -> _Status:
    # Left to itself, the field would refuse each record whose `status` is a table.
    if any("status" in card.lists for card in found.records):
        return _Status(keys=(), template=DEFAULT_STATUS)
    return _Status(keys=(), template="")


def _across_folders(identity: Identity, found: RecordSet) -> Identity:
    """Returns the file's name in place of its path, if that tells all cards apart. It outlasts a move."""
    by_stem = Identity((STEM,))
    if identity.keys == (PATH,) and identity_proposal.distinct_share(by_stem, found.records) == 1:
        return by_stem
    return identity


def _by_id(records: Sequence[Surveyed], identity: Identity) -> dict[str, Surveyed]:
    return {identity.of(record): record for record in records}


def _after_each_edition(found: RecordSet, identity: Identity) -> list[State]:
    in_order = sorted(found.records, key=lambda record: natural_key(record.path))
    states: list[State] = []
    cards: dict[str, Surveyed] = {}
    for _, records in groupby(in_order, key=identity_proposal.edition_of):
        cards = cards | _by_id(list(records), identity)
        states.append(cards)
    return states


def _both(choices: Sequence[_Choice]) -> list[_Choice]:
    """Returns the choice that joins the first two, if one mapping can read both."""
    if len(choices) < 2 or choices[0].way != choices[1].way:
        return []
    first, second = choices[:2]
    exclude = list(dict.fromkeys(first.exclude + second.exclude))
    return [_Choice(first.way, first.include + second.include, exclude)]


def _folders_of_drafts(found: RecordSet) -> list[str]:
    folders = {name for path in found.paths for name in path.split("/")[:-1]}
    return [f"{name}/" for name in sorted(folders) if name.lower() in ("draft", "drafts")]


def _id_template(identity: Identity, found: RecordSet) -> str:
    """Returns the template for `id`, or "" for pages known by their paths, as an import knows them too."""
    if identity.keys == (PATH,) and all(map(_is_known_by_its_path, found.records)):
        return ""
    return identity.template


def _is_known_by_its_path(card: Surveyed) -> bool:
    return bool(card.implied.get("id")) and card.shape.isdisjoint({"id", "slug"})


def _hiding(cards: Sequence[Surveyed]) -> dict[str, Any]:
    """Returns the `hidden` setting, if the cards have flags that the default one does not know."""
    keys = sorted({key for card in cards for key in card.shape})
    # `draft` and `published` are understood as they are.
    flags = {
        key: [value]
        for key, value in hiding_flags(keys).items()
        if key.rstrip("?") not in ("draft", "published")
    }
    if not flags:
        return {}
    return {"hidden": DEFAULT_HIDDEN | flags}


def _describe(found: RecordSet) -> str:
    text = count(len(found.records), "record")
    if found.way not in ("", nested_records.WHOLE):
        text += f' under "{found.way}"'
    text += f" in {listing(found.paths, 1)}"
    examples = [repr(shorten(record.name, 30)) for record in found.records[:2] if record.name]
    if examples:
        text += f", such as {listing(examples)}"
    return text


def _evidence_for(status: Candidate) -> str:
    names = " or ".join(map(_in_words, status.keys))
    values = listing([shorten(value, 20) for value in status.values], 4)
    text = f"{names} ({values})"
    if status.changes:
        text += f", which changed {count(status.changes, 'time')} in the history"
    return text


def _in_words(key: str) -> str:
    if key == FOLDER_NAME:
        return "the folder"
    return f'"{key}"'
