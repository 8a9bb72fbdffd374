"""Loads gettext translations: ours, and over them those in `newsletter.locales`. Each is checked first."""

import io
import re
import struct
from collections.abc import Iterator, Sequence
from gettext import GNUTranslations, NullTranslations, c2py
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING

from notifier.core.errors import ConfigError, NotifierError
from notifier.core.files.decoding import decode
from notifier.core.text import count, listing, shorten, without_campaigns

if TYPE_CHECKING:
    from babel.messages import Catalog, Message

OURS = Path(__file__).with_name("locales")
# Any message may use these, whether its English does or not.
NOUNS = ("card", "cards", "Card", "Cards")
LINK = re.compile(r"\[([^\[\]]+)\]")
_LINE = re.compile(r'|#.*|(?:msg\w+(?:\[\d+\])?\s*)?"(?:[^"\\]|\\.)*"')
_LAYOUTS = ("{}.po", "{}/*.po", "{}/LC_MESSAGES/*.po", "{}/LC_MESSAGES/*.mo")
_PLACEHOLDER = re.compile(r"%\((\w+)\)s")


def load(language: str, own: Path | None) -> NullTranslations:
    """Returns the translations for a language such as "pt-BR". Raises ConfigError for a bad or no file."""
    translations = NullTranslations()
    if language == "en" and not own:
        return translations
    from babel.messages.mofile import write_mo

    files = _files(language, own)
    if not files and not _is_english(language):
        shipped = sorted(folder.name for folder in OURS.iterdir() if folder.is_dir())
        raise ConfigError(
            f'There is no translation for the language "{language}".',
            f"We have {listing(['en', *shipped], 20)}. For another, translate {OURS / 'messages.pot'}, "
            f"save it as {language}.po in a folder, and name that in newsletter.locales.",
        )
    for file in files:
        compiled = io.BytesIO()
        write_mo(compiled, read(file, language))
        translations.add_fallback(GNUTranslations(io.BytesIO(compiled.getvalue())))
    return translations


def gaps(language: str, own: Path | None) -> Iterator[str]:
    """Yields a sentence for each thing that a publisher's translations lack, or hold in vain."""
    if not own:
        return
    known = {_key(one) for one in read(OURS / "messages.pot", "en") if one.id}
    files = _files(language, own)
    translated: set[str] = set()
    for file in files:
        its = {_key(one) for one in read(file, language) if one.id and _is_done(one)}
        translated |= its
        if unknown := sorted(its - known):
            yield (
                f"{file} has {count(len(unknown), 'message')} that we do not use, such as "
                f'"{shorten(unknown[0], 60)}".'
            )
    if not any(file.is_relative_to(own) for file in files):
        yield f"{own} has no translation for {language}, such as {language}.po, so it changes nothing."
    missing = sorted(known - translated)
    if missing and not _is_english(language):
        yield f'Readers get {count(len(missing), "message")} in English, such as "{shorten(missing[0], 60)}".'


def read(file: Path, language: str) -> "Catalog":
    """Returns the messages of a .pot file, or the translated ones of a .po or .mo. Raises ConfigError."""
    from babel.messages import mofile, pofile

    try:
        data = file.read_bytes()
        if file.suffix == ".mo":
            translation = mofile.read_mo(io.BytesIO(data))
        else:
            # The language gives the plural forms, if the file states none.
            locale = None if _is_english(language) else language.replace("-", "_")
            translation = pofile.read_po(io.StringIO(_text(data, file)), locale, abort_invalid=True)
        c2py(translation.plural_expr)
    except (OSError, ValueError, LookupError, struct.error, NotifierError, pofile.PoFileError) as error:
        raise ConfigError(
            f"The translation {file} cannot be read: {error}.", "Correct it, or remove it."
        ) from None
    translation.charset = "utf-8"
    if file.suffix != ".pot":
        _keep_what_is_done(translation, file)
    return translation


def _keep_what_is_done(translation: "Catalog", file: Path) -> None:
    """Removes the messages that are not translated yet. Raises ConfigError for a flaw in any other."""
    for message in [one for one in translation if one.id]:
        if not _is_done(message):
            translation.delete(message.id, message.context)
        elif flaw := _flaw(message, translation.num_plurals):
            raise ConfigError(
                f'{file}, line {message.lineno}: the translation of "{shorten(_key(message), 60)}" {flaw}.',
                "Correct it.",
            )


def _text(data: bytes, file: Path) -> str:
    declared = re.search(rb"Content-Type:.*charset=(?!CHARSET|(?i:utf-?8))([\w-]+)", data)
    encoding = declared[1].decode() if declared else None
    text = decode(data, str(file), encoding)
    # Babel would take any first and last character for the quotes.
    for number, line in enumerate(text.split("\n"), 1):
        if not _LINE.fullmatch(line.strip()):
            raise ValueError(f'line {number} is not like msgstr "text", with any quote inside written as \\"')
    return text


def _files(language: str, own: Path | None) -> list[Path]:
    """Returns the language's files, the publisher's before ours. The first that has a message wins."""
    if own and not own.is_dir():
        raise ConfigError(f"newsletter.locales names {own}, which is no folder.", "Correct it.")
    names = dict.fromkeys([language.replace("-", "_"), language, language.partition("-")[0]])
    found: list[Path] = []
    for folder in filter(None, (own, OURS)):
        for name, layout in product(names, _LAYOUTS):
            found += sorted(folder.glob(layout.format(name)))
    # A compiled file beside its source is at best the same.
    return [file for file in found if not (file.suffix == ".mo" and file.with_suffix(".po") in found)]


def _flaw(message: "Message", plural_forms: int) -> str | None:
    """Returns what is wrong with a translation, as the end of a sentence, or None if nothing is."""
    english = " ".join(_forms(message.id))
    forms = _forms(message.string)[:plural_forms]
    allowed = {*_PLACEHOLDER.findall(english), *NOUNS}
    if message.pluralizable:
        allowed.add("num")
        if not all(forms):
            return f"needs {plural_forms} plural forms"
    for form in forms:
        used = set(_PLACEHOLDER.findall(form))
        if unknown := sorted(used - allowed):
            return f"has %({unknown[0]})s, which the original has not"
        if lost := sorted(allowed - used - {*NOUNS, "num"}):
            return f"lacks %({lost[0]})s"
        if "%" in _PLACEHOLDER.sub("", form.replace("%%", "")):
            return "has a % that is no placeholder such as %(name)s. Write a percent sign as %%"
        if LINK.search(english) and not LINK.search(form):
            return "lacks the [brackets] around its link's text"
        if without_campaigns(form) != form:
            return "has a link with a campaign parameter"
    return None


def _forms(text: str | Sequence[str] | None) -> Sequence[str]:
    if text is None:
        return [""]
    if isinstance(text, str):
        return [text]
    return text


def _key(message: "Message") -> str:
    return _forms(message.id)[0]


def _is_done(message: "Message") -> bool:
    return any(_forms(message.string)) and not message.fuzzy


def _is_english(language: str) -> bool:
    return language.partition("-")[0] == "en"
