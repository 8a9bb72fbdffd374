import re
from html import unescape

import pytest

from tests.support.pack import ANN, BOB


def test_an_item_tells_its_news_in_both_parts(pack):
    [mail] = pack.announce(
        "a",
        "Solid",
        title="HELM Safety",
        summary="It reports several metrics, e.g. Toxicity. A second sentence.",
        reason="Replicated twice",
        url="https://example.org/helm?utm_source=x&tab=2",
    )
    assert mail.subject == "HELM Safety is now Solid"
    for part in (mail.text, unescape(re.sub(r"<(?!a )[^>]*>", "", mail.html))):
        for expected in (
            "Promising → Solid",
            "It reports several metrics, e.g. Toxicity.",
            "Replicated twice",
            "https://example.org/helm?tab=2",
            "because you subscribed",
            "1 Example Street",
            pack.link("manage", ANN),
            pack.link("unsubscribe", ANN),
        ):
            assert expected in part
    assert "prefers-color-scheme: dark" in mail.html
    assert re.search(r"<h1 style=", mail.html)


@pytest.mark.parametrize(
    ("changes", "subject"),
    [
        ({"a": {"risk": "High"}}, "Card a: contamination risk is now High"),
        ({"a": {"status": "Solid", "risk": "High"}}, "Card a is now Solid, and 1 more change"),
        ({"x": {"status": "Solid"}}, "New: Card x"),
        ({name: {"status": "Solid"} for name in "axy"}, "New: Card x, and 2 more"),
    ],
)
def test_the_subject_tells_the_news(pack, changes, subject):
    pack.configure(ledger={"watch": ["status", "risk"], "labels": {"risk": "contamination risk"}})
    pack.scan()
    for card_id, columns in changes.items():
        pack.change(card_id, **columns)
    pack.approve()
    assert pack.send()[0].subject == subject


@pytest.mark.parametrize(
    ("title", "shown"),
    [
        ("Line\r\nBcc: x@example.org", "Line Bcc: x@example.org"),
        ("=?utf-8?q?a=0ABcc:_x@example.org?=", None),
        ("{{ 7 * 7 }} {% raw %}", None),
        ('<img src="https://example.org/x"> & <b>', None),
        ("🚀 大規模言語モデルの安全性評価 👩‍🔬 " * 2 + "end", None),
        (".\x00\u2028dot", ". dot"),
    ],
)
def test_card_text_stays_text(pack, title, shown):
    [mail] = pack.announce("a", "Solid", title=title, summary=title, reason=title)
    assert mail.subject == f"{shown or title} is now Solid"
    assert mail.message["Bcc"] is None
    assert mail.text.count(shown or title) == 4
    assert "<img" not in mail.html
    assert mail.raw.isascii()


def test_a_reason_is_not_markdown(pack):
    reason = "1. [Click](https://evil.example) *now* <https://evil.example> &amp; `x`"
    [mail] = pack.announce("a", "Solid", reason=reason)
    assert reason in mail.text
    assert 'href="https://evil' not in mail.html


@pytest.mark.parametrize(
    "url", ["javascript:alert(1)", "data:text/html,x", "//evil.example", "http://[", "ftp://x.example"]
)
def test_only_web_urls_become_links(pack, url):
    [mail] = pack.announce("a", "Solid", url=url)
    assert url not in mail.html + mail.text
    assert 'href="https://example.org/cards/a"' in mail.html


@pytest.mark.parametrize("length", [1, 180, 850])
def test_list_headers_are_plain_and_unfolded_at_any_length(pack, length):
    pack.configure(newsletter={"base_url": f"https://example.org/{'p' * length}", "name": "Päck"})
    [mail] = pack.announce()
    head, _, body = mail.raw.decode().partition("\r\n\r\n")
    lines = head.split("\r\n")
    assert f"List-Unsubscribe: <{pack.link('unsubscribe', ANN)}>" in lines
    assert "List-Unsubscribe-Post: List-Unsubscribe=One-Click" in lines
    assert "List-Id: <pack.example.org>" in lines
    assert max(map(len, lines)) <= 998
    assert max(map(len, body.split("\r\n"))) <= 76
    assert mail.link("unsubscribe") == pack.link("unsubscribe", ANN)


def test_two_readers_get_the_same_body_but_for_their_links(pack):
    pack.subscribe(BOB)
    first, second = pack.announce()
    own = re.compile(r"/(manage|unsubscribe)/[\w-]+")
    assert first.html != second.html
    assert own.sub("", first.html + first.text) == own.sub("", second.html + second.text)


@pytest.mark.parametrize("archive", [True, False])
def test_a_long_digest_links_to_the_rest(pack, archive):
    pack.configure(digest={"max_items": 2}, newsletter={"archive": archive})
    pack.put("a", "Solid")
    pack.put("b", "Solid")
    [mail] = pack.announce("c", "Solid")
    assert "- Card c (Promising → Solid) https://" in mail.text
    assert "Card c" in pack.web.get(re.search(r"Read all of it on the web: (\S+)", mail.text)[1]).text
