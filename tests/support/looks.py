"""A brand, a pseudo-language, and a walk through all that a reader sees."""

import re

from babel.messages import Catalog, pofile
from PIL import Image, ImageDraw

from notifier.cards.scan import scanning
from notifier.core.language import translations
from tests.support.pack import ANN, BOB

IMPRINT = "https://example.org/impressum"


def with_brand(pack, **newsletter):
    logo = Image.new("RGBA", (330, 110))
    ImageDraw.Draw(logo).ellipse((5, 5, 105, 105), "#7a1f5c")
    ImageDraw.Draw(logo).text((120, 20), "1234", "#111", font_size=64)
    logo.save(pack.folder / "logo.png")
    (pack.folder / "extra.css").write_text('h1 { letter-spacing: .01em } q::before { content: "\\201C" }')
    brand = {
        "logo": "logo.png",
        "accent": "#7a1f5c",
        "stylesheet": "extra.css",
        "site_url": "https://example.org",
    }
    pack.configure(brand=brand | {"links": {"Impressum": IMPRINT}}, newsletter=newsletter)


def in_pseudo_language(pack):
    """Hebrew as far as dates and direction go, with a Hebrew letter for each of our own."""

    def disguised(text):
        parts = re.split(r"(%\(\w+\)s)", text)
        parts[::2] = (
            re.sub("[a-z]", lambda one: chr(0x5D0 + ord(one[0]) - 97), part.lower()) for part in parts[::2]
        )
        return "".join(parts)

    catalogue = Catalog("he", fuzzy=False)
    for message in translations.read(translations.OURS / "messages.pot", "en"):
        if message.pluralizable:
            catalogue.add(message.id, (disguised(message.id[1]),) * catalogue.num_plurals)
        elif message.id:
            catalogue.add(message.id, disguised(message.id))
    (pack.folder / "locales").mkdir()
    with (pack.folder / "locales/he.po").open("wb") as file:
        pofile.write_po(file, catalogue)
    pack.configure(
        newsletter={"language": "he", "locales": "locales", "name": "123", "postal_address": "456"}
    )


def publish_a_rich_digest(pack, word=str):
    """A long digest with evidence, caveats and a correction. `word` makes the ledger's words from numbers."""
    pack.sql(
        "create table results (card_id, subject, scenario, metric, score, source, date, trust, confidence)"
    )
    add = "insert into results values (?, ?, ?, ?, ?, ?, '2026-05-28', ?, ?)"
    query = f"select *, '{word(1)}' as known_gaps, '2026-01-02' as last_verified from cards"
    ledger = {
        "query": query,
        "evidence_query": "select * from results",
        "watch_evidence": True,
        "checked": [word(9)],
    }
    pack.configure(ledger=ledger, digest={"max_items": 3})
    pack.sql("delete from cards")
    for number in range(1, 36):
        pack.put(
            str(number), word(10), title=word(100 + number), summary=word(30), topic=word(40 + number % 2)
        )
    pack.sql(add, 1, word(50), word(60), word(70), "80,5", word(2), None, None)
    scanning.baseline(pack.site, "test")
    pack.subscribe(ANN)
    pack.subscribe("weekly@example.org", cadence="weekly")
    for number in range(2, 9):
        pack.put(str(number), word(11 + number // 8))
    for number in range(36, 40):
        pack.put(str(number), word(10), title=word(100 + number))
    for subject, score, trust in ((51, "91,8", word(9)), (52, "62", None), (53, "<5", None)):
        pack.sql(add, 1, word(subject), word(60), word(70), score, word(2), trust, None)
    pack.scan()
    pack.newsletter.drafts.feature(["20"])
    pack.newsletter.texts.set("welcome", word(400))
    pack.write(sections={word(401): ["1", "20"]}, closing=word(402))
    digest = pack.approve()
    pack.send()
    pack.newsletter.digests.correct(digest, "2", word(300), mail=True)
    pack.newsletter.digests.correct(digest, "3", word(300), mail=True, withdraw=True)
    pack.clock.advance(days=8)
    pack.send()


def flood_of_scores(pack, cards, subjects=("Atlas 5",)):
    """Two verdicts change, and each subject gets a score on so many cards.

    Returns the first one's, in order.
    """
    pack.use_builtin_ledger(watch_evidence=True)
    summary = "It asks questions that experts wrote for it. Scores vary considerably with the prompt."
    shared = {"status": "Promising", "summary": summary, "does_not_measure": ["use in a real deployment."]}
    verdicts = [{**shared, "id": f"v{number}", "title": f"Verdict {number}"} for number in (1, 2)]
    others = [{**shared, "id": f"b{number}", "title": f"Benchmark {number}"} for number in range(cards)]
    pack.newsletter.cards.put_all([*verdicts, *others])
    pack.subscribe(ANN)
    scores = [f"{number * 37 % 90}.5" for number in range(cards)]
    result = {"metric": "accuracy", "unit": "%", "source": "Atlas system card", "trust": "Needs audit"}
    for card, score in zip(others, scores, strict=True):
        card["evidence"] = [{**result, "subject": subject, "score": score} for subject in subjects]
    pack.newsletter.cards.put_all([*(card | {"status": "Solid"} for card in verdicts), *others])
    return scores


def everything_a_reader_sees(pack):
    """Yields (name, response) for each page. Afterwards the relay has had every kind of mail."""
    url, web = pack.site.links.url, pack.web
    roundup = f"/roundup/1-1/{pack.site.keys.sign('roundup', '1-1')}?rest=1"
    for route in (
        "/", "/archive", "/archive/1", roundup, "/cards", "/cards?page=2",
        "/cards?q=0000", "/cards/1", "/cards/2",
        "/feeds", "/feed.atom", "/archive.atom", "/privacy", "/manage",
        "/0", "/confirm/0", "/manage/0", "/unsubscribe/sample",
    ):  # fmt: skip
        yield route, web.get(url(route))
    for name, route, fields in (
        ("no-at", "/subscribe", {"email": "0"}),
        ("no-domain", "/subscribe", {"email": "0@0", "card": "1"}),
        ("no-cadence", "/subscribe", {"email": "0@example.org", "cadence": "0"}),
        ("requested", "/subscribe", {"email": BOB, "card": "0", "topic": "0", "cadence": "daily"}),
        ("mistyped", "/subscribe", {"email": "0@gmial.com"}),
        ("asked", "/manage", {"email": ANN}),
        ("not-allowed", "/privacy", {}),
    ):
        yield name, web.post(url(route), data=fields)
    confirm = next(mail for mail in pack.send() if mail.recipient == BOB).link("confirm")
    yield "confirm", web.get(confirm)
    web.post(url("/subscribe"), data={"email": BOB})
    yield "confirm-several", web.get(confirm)
    yield "confirmed", web.post(confirm)
    yield "confirm-used", web.get(confirm)
    manage, leave = pack.link("manage", ANN), pack.link("unsubscribe", ANN)
    yield "manage", web.get(f"{manage}?q=1")
    yield "manage-refused", web.post(manage, data={"scope": "some"})
    for action in ("pause", "copy"):
        yield (
            f"manage-{action}",
            web.post(manage, data={"action": action, "days": "7"}, follow_redirects=True),
        )
    pack.clock.advance(hours=1)
    pack.send()
    yield "unsubscribe", web.get(leave)
    yield "unsubscribed", web.post(leave)
    yield "manage-left", web.get(manage)
    yield "undone", web.post(leave, data={"action": "undo"})
    yield "erase", web.post(manage, data={"action": "erase"})
    yield "erased", web.post(manage, data={"action": "erase", "sure": "yes"})
    yield "unsubscribed-without-record", web.get(leave)
