"""Proposes `[ledger.fields]` for a set of records, by what their keys are called and what they hold."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import PurePosixPath

from notifier.cards.proposal.catalogue_survey import RecordSet, SurveyedRecord
from notifier.cards.proposal.usual_names import LIKELY
from notifier.cards.records.card_keys import STAND_INS
from notifier.cards.records.card_parts import as_text
from notifier.core.files.table_files import column_name
from notifier.core.text import fold, listing, web_url

_NUMBER_WORDS = {"number", "no", "nr", "num", "id", ""}
_TOPICS = (*LIKELY["topic"], "categories", "capability", "type", "kind", "group", "team", "component")
_LINK = re.compile(r"(?:home_?page|web_?site|site|html)(?:_url)?|url|link|permalink|href")


class FieldChoice:
    """`fields` holds the templates, and `doubts` a sentence for each choice that a person should check."""

    def __init__(self, found: RecordSet, cards: Sequence[SurveyedRecord]) -> None:
        self._set, self._cards = found, cards
        self.one_card_each = len({one.path for one in cards}) == len(cards) and not found.way_in
        self.doubts: list[str] = []
        number = self._number()
        title = self._title()
        proposed = {
            "id": self._id(number),
            "title": self._numbered(title, number),
            "status": self._status(),
            "summary": self._first(LIKELY["summary"]),
            "topics": self._topics(),
            "url": self._link(),
        }
        # Left to themselves, these two also find the cards that use another usual name.
        usual = {name: map(_use, (name, *STAND_INS[name])) for name in ("title", "summary")}
        self.fields = {name: one for name, one in proposed.items() if one and one not in usual.get(name, ())}

    def _share(self, test: Callable[[SurveyedRecord], object]) -> float:
        return sum(bool(test(one)) for one in self._cards) / len(self._cards)

    def _unique(self, value: Callable[[SurveyedRecord], str]) -> float:
        """The share of all records that it names alone."""
        return sum(
            bool(text) and times == 1 for text, times in Counter(map(value, self._cards)).items()
        ) / len(self._cards)

    def _key_where(
        self, keys: Iterable[str], test: Callable[[SurveyedRecord, str], object], least: float
    ) -> str:
        """The first key that passes the test in this share of the cards, or nothing."""
        return next(
            (
                key
                for key in keys
                if sum(bool(test(one, key)) for one in self._cards) >= least * len(self._cards)
            ),
            "",
        )

    def _first(self, keys: Iterable[str], least: float = 0.01) -> str:
        return _use(self._key_where(keys, lambda one, key: one.values.get(key), least))

    def _number(self) -> str:
        """The key by which people cite a card: a number that its file is named after, too."""

        def names_its_file(one: SurveyedRecord, key: str) -> bool:
            # `pep` is in its path, where a page's `weight` is not. A code such as SE-0001 speaks for itself.
            cited = re.fullmatch(r"([A-Z]{2,6}[- ]?)?(\d{1,20})", one.found.plain(one.own(key)[:200]))
            named = all(word in one.path.casefold() for word in set(key.split("_")) - _NUMBER_WORDS)
            return bool(
                cited and (named or cited[1]) and int(cited[2]) in map(int, re.findall(r"\d{1,20}", one.path))
            )

        if self.one_card_each:
            return self._key_where(self._set.keys, names_its_file, 0.8)
        return self._key_where(("number", "no", "nr"), lambda one, key: one.own(key).isdecimal(), 0.9)

    def _title(self) -> str:
        if template := self._first(("title", "name", "label"), 0.5):
            return template
        key = max(self._set.keys, key=lambda key: self._unique(partial(_within_parent, key=key)))
        self.doubts.append(f'No key is called title or name, so "{key}" names the cards.')
        parent = self._parent_name()
        return f"{{{{ parent.{parent} }}}} {_use(key)}" if parent else _use(key)

    def _numbered(self, title: str, number: str) -> str:
        def has_it_already(one: SurveyedRecord) -> bool:
            digits = re.findall(r"[1-9]\d*", one.text(number))
            return bool(digits and re.search(rf"\b0*{digits[0]}\b", one.text("title")))

        if not number or self._share(has_it_already) > 0.5:
            return title
        prefix = re.match(r"[^\W\d_]{2,5}(?=[-_ ]?\d)", PurePosixPath(self._cards[0].path).name)
        words = [word for word in number.split("_") if word not in _NUMBER_WORDS] or [
            prefix[0] if prefix else ""
        ]
        label = " ".join(words) if self._is_a_plain_number(number) else ""
        cited = f"{label.upper() if len(label) <= 5 else label.capitalize()} {_use(number)}: ".lstrip()
        if self._share(partial(SurveyedRecord.own, key=number)) < 1:
            cited = f"{{% if {_name(number)} %}}{cited}{{% endif %}}"
        return cited + title

    def _is_a_plain_number(self, key: str) -> bool:
        return self._share(lambda one: one.own(key).isdecimal()) > 0.5

    def _id(self, number: str) -> str:
        for key in filter(
            None, (number * self._is_a_plain_number(number), "id", "slug", "uuid", "key", "code")
        ):
            if self._unique(partial(SurveyedRecord.own, key=key)) == 1:
                return _use(key)
        if self.one_card_each and len(self._cards) > 1:
            same_name = len({PurePosixPath(one.path).name for one in self._cards}) == 1
            # With no id of its own and no template, a page is known by its path, as an import knows it.
            by_default = (
                self._share(lambda one: one.text("id") and not (one.own("id") or one.own("slug"))) == 1
            )
            return "{{ file.folder }}" if same_name else "" if by_default else "{{ file.path }}"
        named = [key for key in ("title", "name") if key in self._set.keys] or self._set.keys
        key = max(named, key=lambda key: self._unique(partial(_within_parent, key=key)))
        if self._unique(partial(SurveyedRecord.own, key=key)) >= 0.9 and key in ("title", "name"):
            self.doubts.append(f"No key looks like an id, so a card whose {key} changes counts as a new one.")
            return _use(key)
        in_files = len({one.path for one in self._cards}) > 1
        parent = (
            "{{ file.stem }}"
            if in_files
            else f"{{{{ parent.{name} }}}}"
            if (name := self._parent_name())
            else ""
        )
        self.doubts.append(f'No key looks like an id, so it is made from "{key}".')
        return f"{parent} {_use(key)}".strip()

    def _status(self) -> str:
        if not self._set.statuses:
            self.doubts.append("Nothing looks like a status, so only new cards are news.")
            return ""
        best, *others = self._set.statuses
        if best.certainty == 1 and (rival := next((one for one in others if one.certainty >= 0.7), None)):
            self.doubts.append(f'"status" is watched, but "{rival.key}" looks like a status too.')
        if best.certainty < 1:
            rivals = f" It could also be {listing([one.key for one in others])}." if others else ""
            self.doubts.append(f'No key is called status, so "{best.key}" is taken for it.{rivals}')
        return _use(best.key)

    def _topics(self) -> str:
        names_a_folder = self._key_where(
            self._set.keys, lambda one, key: one.text(key) in one.path.split("/")[:-1], 0.6
        )
        parent = self._parent_name()
        return (
            self._first(_TOPICS, 0.5)
            or _use(names_a_folder)
            or (f"{{{{ parent.{parent} }}}}" if parent else self._first(_TOPICS))
        )

    def _link(self) -> str:
        # Beside one that is plainly for people, `url` is an API's.
        keys = sorted(filter(_LINK.fullmatch, self._set.keys), key=lambda key: not key.startswith("html"))
        return _use(self._key_where(keys, lambda one, key: web_url(one.text(key)), 0.5))

    def _parent_name(self) -> str:
        return self._key_where(("title", "name"), _of_parent, 0.8)


def _of_parent(one: SurveyedRecord, key: str) -> str:
    parent = one.found.context.get("parent")
    found = (
        (value for name, value in parent.items() if column_name(name) == key)
        if isinstance(parent, dict)
        else ()
    )
    return as_text(next(iter(found), ""))


def _within_parent(one: SurveyedRecord, key: str) -> str:
    return one.text(key) and f"{one.path} {_of_parent(one, 'name')} {fold(one.text(key))}"


def _name(key: str) -> str:
    return (
        key
        if key.isidentifier() and key not in ("file", "record", "in", "if", "not", "is")
        else f"record[{key!r}]"
    )


def _use(key: str) -> str:
    return key and f"{{{{ {_name(key)} }}}}"
