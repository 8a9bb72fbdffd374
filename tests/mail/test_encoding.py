from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from notifier import config
from notifier.core.links import Links
from notifier.core.text import one_line
from notifier.mail import markdown
from notifier.mail.mime import Message, assemble
from notifier.mail.render import Rendered
from notifier.ops.demo.inbox import Mail

SETTINGS = config.from_mapping(
    {
        "newsletter": {
            "name": "N",
            "base_url": "https://example.org",
            "from": '"Pack, Inc." <p@example.org>',
        },
        "smtp": {"host": "localhost"},
    },
    Path(),
)
awkward = st.lists(
    st.sampled_from([*"=?_.\\*[]<>&#;:!`-+1) \t", "=?utf-8?q?", "é", "日", "🚀", "x" * 30]), max_size=40
)
lines = (st.text(max_size=100) | awkward.map("".join)).map(one_line).filter(bool)


@given(
    subject=lines.filter(lambda line: len(line) <= 250), paragraphs=st.lists(lines, min_size=1, max_size=5)
)
def test_any_text_survives_the_way_to_a_mail_client(subject, paragraphs):
    text = "\n".join(paragraphs) + "\n"
    message = Message(Rendered("confirm", subject, text, text), SETTINGS, Links("https://example.org"))
    raw = assemble(message.headers("a@example.org", "id", {}, datetime.now(UTC)), message.body({}))
    mail = Mail("", "", raw)
    assert (mail.subject, mail.text, mail.html) == (subject, text, text)
    assert mail.message["From"].addresses[0].display_name == "Pack, Inc."
    assert b"\n" not in raw.replace(b"\r\n", b"")
    assert max(map(len, raw.partition(b"\r\n\r\n")[2].split(b"\r\n"))) <= 76


@given(lines)
def test_escaped_text_means_itself(line):
    assert markdown.to_text(markdown.escape(line)) == line


@pytest.mark.parametrize(
    "source",
    ["<script>x</script>", "![x](https://example.org/p.png)", "[x](javascript:alert(1))", "[x](/relative)"],
)
def test_markdown_makes_no_html_images_or_odd_links(source):
    html = markdown.to_html(source, image_src=str)
    assert not any(piece in html for piece in ("<script", "<img", 'href="javascript', 'href="/'))


def test_markdown_as_text_keeps_links_and_lists():
    source = "See **this** [paper](https://example.org/p?utm_medium=x).\n\n1. one\n2. two\n\n> quoted"
    assert markdown.to_text(source) == "See this paper (https://example.org/p).\n\n1. one\n2. two\n\n> quoted"
