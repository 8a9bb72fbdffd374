"""Judges which set of records is the cards, by how many they are, what they hold and how they have grown."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple

from notifier.cards.formats import nested_records
from notifier.cards.proposal import status_proposal, usual_names
from notifier.cards.proposal.record_sets import RecordSet
from notifier.cards.proposal.surveyed_records import KEY, Surveyed, share
from notifier.cards.sources.git_files import Commit
from notifier.core.text import web_url

# A set that weighs this share of the heaviest could be the cards just as well.
_CLOSE = 0.4
# So could one with a status, if it has this share of the heaviest's records.
_CLOSE_WITH_A_STATUS = 0.1
_MOST_CANDIDATES, _MOST_RUNNERS_UP = 4, 2
# From this many files on, a set looks like a folder of cards.
_FILES_OF_CARDS = 5
# From this many on, only a new file counts as a new card, even where a file holds several records.
_GROWS_BY_FILES = 20
_WORDS_OF_A_SENTENCE = 4


@dataclass(frozen=True)
class Ranking:
    """The sets that may be the cards, the likeliest first."""

    candidates: list[RecordSet]
    # Lighter ones that a person might still have meant.
    runners_up: list[RecordSet]


class _Weighed(NamedTuple):
    weight: float
    found: RecordSet


def rank(sets: Sequence[RecordSet], commits: Sequence[Commit]) -> Ranking:
    """Returns the candidates among at least one set.

    `commits` is what we know of the history, if anything, with the newest first.
    """
    weighed = [_Weighed(_weight(one) * _growth(one, commits), one) for one in sets]
    weighed.sort(key=lambda one: -one.weight)
    serious = [one for one in weighed if one.weight >= weighed[0].weight / 100]
    (most, best), *others = _without_copies(serious)
    rivals, runners_up = [], []
    for weight, one in others:
        if weight >= _CLOSE * most or _is_a_second_kind(one, best):
            rivals.append(one)
        elif weight >= most / 10:
            runners_up.append(one)
    if not _is_alive(best, commits):
        rivals += [one for one in runners_up if _is_alive(one, commits)]
        runners_up = [one for one in runners_up if one not in rivals]
    return Ranking(candidates=[best, *rivals][:_MOST_CANDIDATES], runners_up=runners_up[:_MOST_RUNNERS_UP])


def is_too_little(found: RecordSet) -> bool:
    """Returns whether a set could be what any repository has: one file of settings, tests, or a manual."""
    if not found.records or usual_names.is_among_tests(found.paths[0]):
        return True
    if status_proposal.has_a_named_status(found.records):
        return False
    if len(found.records) == 1:
        return True
    is_prose_alone = not any(record.shape for record in found.records)
    return is_prose_alone and not found.is_numbered


def _weight(found: RecordSet) -> float:
    """Returns the number of records, less for each sign that they are not cards."""
    records = found.records
    weight = float(len(found.names) or len(records))
    if share(records, lambda record: record.name) < 1 / 2 and not found.has_a_file_each:
        weight *= 0.3
    if not status_proposal.has_a_named_status(records):
        weight *= 0.3
        if share(records, _says_something) < 1 / 2:
            weight *= 0.1
        if _are_parts_of_files(found):
            weight *= 0.02
    if share(records, lambda record: record.shape) < 1 / 2:  # pages of prose alone
        weight *= 0.3
    if usual_names.is_among_tests(found.paths[0]):
        weight *= 0.05
    return weight


def _are_parts_of_files(found: RecordSet) -> bool:
    """Returns whether the records are spread over many files, each of which is likelier to be a card."""
    if found.way in ("", nested_records.WHOLE):  # no path leads into the files
        return False
    [(_, most_in_one_file)] = Counter(record.path for record in found.records).most_common(1)
    return most_in_one_file <= len(found.records) / _FILES_OF_CARDS


def _says_something(record: Surveyed) -> bool:
    """Returns whether a record has a sentence or a link, as opposed to figures or settings."""
    texts = [record.text("summary"), *record.own.values()]
    return any(text.count(" ") >= _WORDS_OF_A_SENTENCE - 1 or web_url(text) for text in texts)


def _growth(found: RecordSet, commits: Sequence[Commit]) -> float:
    """Returns a factor that is larger the more commits may have added a card to the set."""
    paths = set(found.paths)
    # The oldest commit that we have looks as if it had added every file.
    later = commits[:-1]
    if found.has_a_file_each or len(paths) >= _GROWS_BY_FILES:
        times = sum(not paths.isdisjoint(commit.added) for commit in later)
    else:  # any edit may have added a row
        times = sum(not paths.isdisjoint((*commit.added, *commit.edited)) for commit in later)
    return float((1 + times) ** 0.5)


def _is_alive(found: RecordSet, commits: Sequence[Commit]) -> bool:
    """Returns whether any of the set's files has changed in the last year of the history."""
    paths = set(found.paths)
    latest = [commit for commit in commits[:-1] if commits[0].at - commit.at < timedelta(days=365)]
    return any(not paths.isdisjoint((*commit.added, *commit.edited)) for commit in latest)


def _without_copies(weighed: Sequence[_Weighed]) -> list[_Weighed]:
    """Returns the sets without those that repeat another. An index gives its weight to what it lists."""
    kept: list[_Weighed] = []
    for lighter in weighed:
        for at, heavier in enumerate(kept):
            if _is_an_index(heavier.found, of=lighter.found):
                kept[at] = _Weighed(heavier.weight, lighter.found)
                break
            if _repeats(lighter.found, heavier.found):
                break
        else:
            kept.append(lighter)
    return kept


def _repeats(lighter: RecordSet, heavier: RecordSet) -> bool:
    if _is_an_index(lighter, of=heavier):
        return True
    return len(lighter.names & heavier.names) >= max(1, len(lighter.names) / 2)


def _is_an_index(rows: RecordSet, *, of: RecordSet) -> bool:
    """Returns whether most rows name, or link to, the files of the other set."""
    if rows.has_a_file_each or not of.has_a_file_each:
        return False
    if len(of.records) < len(rows.names) / 2:
        return False
    files = {_last_name(path) for path in of.paths}

    def is_listed(row: Surveyed) -> bool:
        if row.name in of.names:
            return True
        return row.text(KEY) in files or _last_name(row.text("url")) in files

    return share(rows.records, is_listed) > 1 / 2


def _last_name(path: str) -> str:
    """Returns the name of the file or, for a folder's own page, of the folder, without a suffix."""
    folder_or_file = re.sub(r"(?i)/(?:(?:readme|index)\.\w+)?$", "", path)
    return re.sub(r"\.\w+$", "", folder_or_file.rpartition("/")[2])


def _is_a_second_kind(other: RecordSet, best: RecordSet) -> bool:
    """Returns whether a lighter set has enough files with a status to be cards as well."""
    if not other.has_a_file_each or usual_names.is_among_tests(other.paths[0]):
        return False
    # Rows come cheaper than files.
    fewest = _CLOSE_WITH_A_STATUS * len(best.records) if best.has_a_file_each else _FILES_OF_CARDS
    is_many = len(other.records) > max(1, fewest)
    return is_many and status_proposal.has_a_named_status(other.records)
