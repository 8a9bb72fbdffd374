"""Readers' languages: the translations that ship, a publisher's own, and that no English is left."""

import datetime
import re
from html import unescape
from pathlib import Path

import pytest
from babel.messages.extract import DEFAULT_KEYWORDS, extract_from_dir

from notifier.core.errors import ConfigError
from notifier.core.language import translations
from notifier.core.language.words import Words
from notifier.mail.mail_kinds import KINDS
from tests.support import looks
from tests.support.catalogues import write
from tests.support.desk import Desk
from tests.support.pack import ANN, BOB

ROOT = Path(__file__).parents[2]
LANGUAGES = ["de", "es", "fr", "it", "ja", "nl", "pl", "pt"]


def ids(messages):
    return {one if isinstance(one, str) else tuple(one) for one in messages if one}


def visible(markup):
    """What a person reads or hears of a page, a feed or a mail, less addresses."""
    markup = re.sub(r"(?s)<(style|id|updated|published)\b.*?</\1>|<!--.*?-->", "", unescape(markup))
    spoken = re.findall(r'(?:aria-label|alt|placeholder|title)="([^"]*)"', markup)
    text = " ".join([unescape(re.sub(r"<[^>]*>", " ", markup)), *spoken])
    return re.sub(r"https?://\S+|\S+@\S+|example\.org|Impressum|UTC", "", text)


def test_the_template_is_up_to_date_and_every_translation_is_complete():
    keywords = DEFAULT_KEYWORDS | {"translatable": None}
    found = [
        *extract_from_dir(ROOT / "notifier", keywords=keywords),
        *extract_from_dir(
            ROOT / "templates",
            [("static/*", "ignore"), ("web/static/*", "ignore"), ("**", "jinja2")],
            keywords=keywords,
        ),
    ]
    template = ids(message.id for message in translations.read(translations.OURS / "messages.pot", "en"))
    assert ids(one[2] for one in found) == template, "Run `make messages`."
    assert sorted(folder.name for folder in translations.OURS.iterdir() if folder.is_dir()) == LANGUAGES
    for language in LANGUAGES:
        translation = translations.read(translations.OURS / language / "LC_MESSAGES/messages.po", language)
        assert ids(message.id for message in translation) == template, language


def test_no_english_is_left_in_any_page_feed_or_mail(empty):
    looks.with_brand(empty)
    looks.in_pseudo_language(empty)
    looks.publish_a_rich_digest(empty)
    seen = {name: page.text for name, page in looks.everything_a_reader_sees(empty)}
    assert all('lang="he" dir="rtl"' in page for name, page in seen.items() if not name.endswith(".atom"))
    seen |= {
        f"mail {number}": f"{mail.subject} {mail.text} {mail.html}"
        for number, mail in enumerate(empty.relay.mails)
    }
    assert len({mail.subject for mail in empty.relay.mails}) == 8
    assert {
        name: english for name, text in seen.items() if (english := re.findall("[A-Za-z]{2,}", visible(text)))
    } == {}


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_kind_of_mail_can_be_made_in_every_language(empty, language):
    empty.configure(newsletter={"language": language})
    mails = [mail for mail in empty.site.templates.render_samples() if not KINDS[mail.kind].for_editors]
    assert [f'<html lang="{language}"' in mail.html for mail in mails] == [True] * 7


@pytest.mark.parametrize(
    ("language", "date", "number"),
    [
        ("en", "3 June 2026", "12,345"),
        ("de-AT", "3. Juni 2026", "12.345"),
        ("ja", "2026年6月3日", "12,345"),
    ],
)
def test_dates_and_numbers(language, date, number):
    words = Words(language)
    assert (words.date(datetime.date(2026, 6, 3)), words.number(12345)) == (date, number)


def test_the_noun_follows_the_languages_plurals():
    words = Words("pl", noun={"one": "propozycja", "few": "propozycje", "many": "propozycji"})
    said = [words.ngettext("%(card)s", "%(cards)s", number) for number in (1, 3, 5, 22)]
    assert (said, words.gettext("%(Cards)s")) == (
        ["propozycja", "propozycje", "propozycji", "propozycje"],
        "Propozycje",
    )


def test_readers_get_the_publishers_noun_and_editors_english(empty):
    empty.configure(newsletter={"noun": {"one": "proposal", "other": "proposals"}})
    looks.publish_a_rich_digest(empty)
    texts = [visible(page.text) for _, page in looks.everything_a_reader_sees(empty)]
    text = " ".join([*texts, *(visible(mail.text) for mail in empty.relay.mails)])
    assert (re.findall(r"(?i).{20}\bcards?\b", text), "Follow this proposal" in text) == ([], True)


def test_the_desk_and_the_command_line_stay_english(pack):
    pack.configure(newsletter={"language": "de"})
    pack.change("a", "Solid")
    desk = Desk(pack)
    assert all(
        '<html lang="en"' in desk.get(route).text for route in ("/draft", "/subscribers/1", "/digests/99")
    )
    assert "with each digest" in desk.get("/subscribers/1").text
    assert "Consent came by" in pack.cli("subscribers", "show", ANN).out
    assert pack.draft().subject == "Card a ist jetzt Solid"


def test_a_publisher_rewords_a_message_and_it_stays_text(pack):
    write(
        pack.folder / "mine",
        {"de.po": 'msgid "Subscribe"\nmsgstr "Her <b>damit</b> 100%%"\n\nmsgid "Gone"\nmsgstr "Weg"'},
    )
    pack.configure(newsletter={"language": "DE", "locales": "mine"})
    page = pack.web.get("/").text
    assert '<a href="/">Per E-Mail abonnieren</a>' in pack.web.get("/feeds").text
    assert ("Her &lt;b&gt;damit&lt;/b&gt; 100%<" in page, "Datenschutz" in page) == (True, True)
    assert '1 message that we do not use, such as "Gone"' in pack.cli("doctor", code=1).out
    pack.web.post(pack.sign_up(BOB))
    assert "per E-Mail" in pack.subscriber(BOB).consent_wording


def test_a_translation_is_read_in_the_encoding_that_it_states_and_with_its_languages_plurals(tmp_path):
    forms = "".join(f'msgstr[{at}] "{word}"\n' for at, word in enumerate(["wynik", "wyniki", "wyników ś"]))
    text = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=ISO-8859-2\\n"\n\n'
    text += f'msgid "one"\nmsgid_plural "many"\n{forms}'
    write(tmp_path, {"pl.po": text.encode("iso-8859-2")})
    assert translations.load("pl", tmp_path).ngettext("one", "many", 5) == "wyników ś"


def test_an_empty_compiled_translation_is_named(tmp_path):
    write(tmp_path, {"de/LC_MESSAGES/messages.mo": b""})
    with pytest.raises(ConfigError, match=r"messages\.mo cannot be read"):
        translations.load("de", tmp_path)


def test_an_incomplete_new_language_is_reported(pack):
    write(pack.folder / "mine", {"sv/LC_MESSAGES/messages.po": 'msgid "Subscribe"\nmsgstr "Prenumerera"'})
    pack.configure(newsletter={"language": "sv", "locales": "mine"})
    assert (
        "Prenumerera" in pack.web.get("/").text,
        "messages in English" in pack.cli("doctor", code=1).out,
    ) == (True, True)


@pytest.mark.parametrize(
    ("language", "translation", "message"),
    [
        ("sv", "", "no translation for the language"),
        ("de", 'msgid "Subscribe"\nnonsense', "de.po cannot be read"),
        ("de", 'msgid "Subscribe"\nmsgstr Abonnieren', "line 2 is not like"),
        ("de", 'msgid "Subscribe"\nmsgstr "Der "Pack""', "line 2 is not like"),
        ("de", 'msgid ""\nmsgstr "Plural-Forms: nplurals=2; plural=x;"', "de.po cannot be read"),
        ("de", 'msgid "Now %(value)s"\nmsgstr "Jetzt %(wert)s"', "has %(wert)s"),
        ("de", 'msgid "Now %(value)s"\nmsgstr "Jetzt"', "lacks %(value)s"),
        ("de", 'msgid "Subscribe"\nmsgstr "100% gratis"', "%%"),
        ("de", 'msgid "To come back, [sign up again]."\nmsgstr "Komm wieder."', "[brackets]"),
        ("de", 'msgid "Subscribe"\nmsgstr "https://example.org/?utm_source=x"', "campaign"),
    ],
)
def test_a_bad_translation_is_named_at_the_start_and_by_doctor(pack, language, translation, message):
    write(pack.folder / "mine", {"de.po": translation})
    pack.configure(newsletter={"language": language, "locales": "mine"})
    assert message in pack.cli("send", code=2).err
    assert message in pack.cli("doctor", code=1).out
