"""Puts messages, numbers, dates and lists into the readers' language."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import cached_property
from pathlib import Path
from zoneinfo import ZoneInfo

from babel import Locale, UnknownLocaleError
from babel.dates import format_date, format_time
from babel.lists import format_list
from babel.numbers import format_decimal, get_decimal_symbol
from babel.units import format_unit

from notifier.core import text, times
from notifier.core.errors import NotifierError
from notifier.core.language import translations

# Plain "en" would be American to Babel. Our English puts the day first, and has a 24-hour clock.
_OUR_ENGLISH = "en_GB"


class Words:
    """One language, with the publisher's word for a card. Raises ConfigError if a translation is bad.

    Every message may use %(card)s and %(cards)s, also with a capital.
    """

    def __init__(
        self, language: str = "en", locales: Path | None = None, noun: Mapping[str, str] | None = None
    ) -> None:
        self.language = language
        self._noun = noun
        self._translations = translations.load(language, locales)

    @cached_property
    def direction(self) -> str:
        """Either "ltr" or "rtl"."""
        return self._locale.text_direction

    @property
    def arrow(self) -> str:
        """The arrow that leads from an old value to a new one."""
        return "←" if self.direction == "rtl" else "→"

    def isolated(self, value: str) -> str:
        """Returns the ledger's words so marked that they cannot reorder right-to-left text around them."""
        if self.direction == "rtl":
            return f"\u2068{value}\u2069"
        return value

    def gettext(self, message: str, /, **values: object) -> str:
        """Returns the message in this language, with each %(name)s filled in."""
        pattern, known = self.pattern(message)
        return pattern % (known | values)

    def ngettext(self, singular: str, plural: str, number: int, /, **values: object) -> str:
        """Returns what `gettext` does, in the form for this number, which is %(num)s."""
        pattern, known = self.plural_pattern(singular, plural, number)
        return pattern % (values | known)

    def pattern(self, message: str) -> tuple[str, dict[str, object]]:
        """Returns the translation with its placeholders, and the values that every message has."""
        return self._translations.gettext(message), self._usual_nouns

    def plural_pattern(self, singular: str, plural: str, number: int) -> tuple[str, dict[str, object]]:
        """Returns what `pattern` does, in the form for this number."""
        noun = self._noun_for(number)
        values = _nouns(noun, noun) | {"num": self.number(number)}
        return self._translations.ngettext(singular, plural, number), values

    def sentence(self, english: str, otherwise: str = "") -> str:
        """Returns the translation of a text that was made elsewhere, if it is one of the messages.

        If it is not, readers of English get it as it is, and all others get `otherwise`.
        """
        # To gettext, "" is the name of a translation's own header.
        if english:
            translated = self._translations.gettext(english)
            if translated != english:
                return translated % self._usual_nouns
        if self.language.partition("-")[0] == "en":
            return english.encode(errors="replace").decode()
        return otherwise

    def error(self, error: NotifierError) -> str:
        """Returns an error's cause and fix. A cause that has no translation gets general words."""
        if getattr(error, "field", "") == "email":
            general = self.gettext("That is not an email address.")
        else:
            general = self.gettext("We could not use what was sent.")
        return f"{self.sentence(error.cause, general)} {self.sentence(error.fix)}".strip()

    def number(self, number: int) -> str:
        return format_decimal(number, locale=self._locale)

    @cached_property
    def decimal_mark(self) -> str:
        return get_decimal_symbol(self._locale)

    def date(self, day: date) -> str:
        return format_date(day, "long", self._locale)

    def ledger_date(self, value: str) -> str:
        """Returns an ISO date in this language's short form. Any other value, such as "2022", stays."""
        if len(value) != len("2026-01-01"):
            return value
        try:
            return format_date(datetime.fromisoformat(value).date(), "medium", self._locale)
        except ValueError:
            return value

    def moment(self, at: datetime, zone: ZoneInfo) -> str:
        """Returns a time in this zone, such as "3 Jun 2026, 14:05 CEST"."""
        local = at.astimezone(zone)
        day = format_date(local, "medium", self._locale)
        time = format_time(local, "short", zone, self._locale)
        pattern = str(self._locale.datetime_formats["medium"]).replace("'", "")
        return f"{pattern.format(time, day)} {local:%Z}"

    def duration(self, span: timedelta) -> str:
        amount, unit = times.in_largest_unit(span)
        return format_unit(amount, f"duration-{unit}", locale=self._locale)

    def weekday(self, number: int) -> str:
        """Returns the name of a day of the week, of which 0 is Monday."""
        return str(self._locale.days["format"]["wide"][number])

    def listing(self, parts: Sequence[str], limit: int = 5, of: int = 0) -> str:
        """Returns the parts as "a, b and c". Those after the first `limit` are only counted.

        `of` is how many there are in all, if `parts` are only the first of them.
        """
        more = max(of, len(parts)) - min(limit, len(parts))
        if more > 0:
            parts = [*parts[:limit], self.ngettext("%(num)s more", "%(num)s more", more)]
        return format_list(parts, locale=self._locale)

    @cached_property
    def _locale(self) -> Locale:
        if self.language == "en":
            return Locale.parse(_OUR_ENGLISH)
        for name in (self.language, self.language.partition("-")[0]):
            with suppress(UnknownLocaleError, ValueError):
                return Locale.parse(name, sep="-")
        return Locale.parse(_OUR_ENGLISH)

    @cached_property
    def _usual_nouns(self) -> dict[str, object]:
        return _nouns(self._noun_for(1), self._plural_noun())

    def _plural_noun(self) -> str:
        # Where a language has several plurals, the one for a few is the one that stands alone.
        return self._own_noun("few", "other") or self._noun_for(3)

    def _noun_for(self, number: int) -> str:
        if not self._noun:
            return self._translations.ngettext("card", "cards", number)
        return self._own_noun(self._locale.plural_form(number), "other") or self._noun["many"]

    def _own_noun(self, form: str, fallback: str) -> str | None:
        """Returns the publisher's noun in one of these two plural forms, or None if it has neither."""
        if not self._noun:
            return None
        return self._noun.get(form) or self._noun.get(fallback)


def _nouns(one: str, several: str) -> dict[str, object]:
    return {"card": one, "cards": several, "Card": text.capitalised(one), "Cards": text.capitalised(several)}


# For the desk and the command line.
ENGLISH = Words()
