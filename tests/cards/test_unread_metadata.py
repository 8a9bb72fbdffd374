"""A page that may call itself a draft, in a form that we do not read, is refused rather than published."""

import pytest

from notifier.cards.formats.header_lines import refuse_unread
from notifier.core.errors import FileError


@pytest.mark.parametrize(
    "top",
    [
        "draft = true",
        "<!-- Status: Draft -->",
        "| published | false |",
        "status = draft (until May)",
        "title = A plan\nstatus = secret",
        "```\ncode\n```\ndraft = yes",
    ],
)
def test_what_may_hide_the_page_is_refused(top):
    with pytest.raises(FileError, match="looks like metadata"):
        refuse_unread(top, "a.md")


@pytest.mark.parametrize(
    "top",
    [
        "draft = false",
        "Status: draft laws are listed below",
        "```toml\ndraft = true\n```",
        "    draft = true",
        "| Title | A plan |\n| Status | Final |",
        "\n" * 40 + "draft = true",
    ],
)
def test_prose_and_examples_pass(top):
    refuse_unread(top, "a.md")
