"""Comments and a generator's tags never reach readers, while code and prose do."""

import pytest

from notifier.cards.formats import markdown_prose
from tests.support.site_pages import page, public, records

COMMENTS = [
    ("%%", "%%"),
    ("<!--", "-->"),
    ("{% comment %}", "{% endcomment %}"),
    ("{%- comment -%}{% comment %}x{% endcomment %}", "{%- endcomment -%}"),
    ("{/*", "*/}"),
    ("{{/*", "*/}}"),
    ("{{< comment >}}", "{{< /comment >}}"),
    ("{#", "#}"),
    ("{::comment}", "{:/comment}"),
]


@pytest.mark.parametrize(("opens", "closes"), COMMENTS)
def test_comments_never_reach_readers(opens, closes):
    short = f"{opens} secret {closes}"
    long = f"{opens}\n\nTitle: secret\n\n# secret\n\nsecret https://example.org/secret\n\n{closes}"
    sources = f"## References\n\n[Paper {short}](https://example.org/paper)\n\n{long}"
    files = {
        "a.md": f"{long}\n\n# Alpha {short}\n\nReal {short} text. {long}\n\n{sources}",
        "b.md": f"---\ntitle: 'Alpha {short}'\nsummary: '{short} Real text.'\nsources: ['P {short}']\n---",
        "c.md": f"# Alpha\n\nReal text. {opens} never closed\n\n## Summary\n\nsecret",
    }
    found = records(files)
    assert {(one["title"], one["summary"]) for one in found.values()} == {("Alpha", "Real text.")}
    assert found["a"]["sources"] == [{"title": "Paper", "url": "https://example.org/paper"}]
    assert "secret" not in repr(found)


@pytest.mark.parametrize(("opens", "closes"), COMMENTS)
def test_a_row_in_a_comment_is_no_card(opens, closes):
    table = f"| Name |\n|---|\n| A |\n\n{opens}\n\n| Name |\n|---|\n| B |\n\n{closes}"
    assert set(records({"a.md": table}, records="table")) == {"a"}


@pytest.mark.parametrize(
    ("name", "comment"), [("a.adoc", "////\n\nsecret\n\n////"), ("a.mediawiki", "<!--\n\nsecret\n\n-->")]
)
def test_other_markup_loses_its_comments_too(name, comment):
    assert records({name: f"Status: Solid\n\n{comment}\n\nReal text."})["a"]["summary"] == "Real text."


@pytest.mark.parametrize(
    ("body", "summary"),
    [
        ("See [the fix]({{ site.repo }}/pull/1) now.", "See the fix now."),
        ('See [the fix]({{< ref "a b.md" >}}) now.', "See the fix now."),
        ("See [the fix][f] now.\n\n[f]: {% post_url 2020-01-01-fix %}", "See the fix now."),
        ("Get {{ site.name | upcase }} now.", "Get now."),
        ("Use `{% raw %}{{ name }}{% endraw %}` and `%%`.", "Use {{ name }} and %%."),
        ("```\n%%time\n<!--\n```\n\nIt is 100%% sure.", "It is 100%% sure."),
        ("A [link](/a){:target='_blank'}.\n{: .note .info}", "A link."),
        ("## First {#first}\n\nText.", "Text."),
    ],
)
def test_tags_go_and_code_stays(body, summary):
    assert records({"a.md": page(body=body)})["a"]["summary"] == summary


def test_a_link_that_only_the_generator_can_complete_is_no_source():
    body = "Text.\n\n## Sources\n\n- [A](https://example.org/{{ v }}/a)\n- https://example.org/{{ v }}/b"
    assert "sources" not in records({"a.md": page(body=body)})["a"]


@pytest.mark.parametrize(
    "body",
    [
        "One\ntwo.\n\n## Three\nFour *five*\n\n- six",
        "Title\n=====\n\nText",
        "# A #\n\nb | c\n-|-\n\nText\n> quoted\n\n    code\n\nEnd  \nof it",
        "Text\n```\n\nCode\n\n```\n\n# C#\n\n####### Seven",
    ],
)
def test_plain_blocks_read_as_the_parser_reads_them(body):
    def seen(text):
        return [(block.level, block.text(), block.nested) for block in markdown_prose.blocks(text)]

    assert seen(body) == seen(f"[unused]: https://example.org\n\n{body}")


@pytest.mark.parametrize("heading", ["## Status", "Status\n------", "> ## 2. Current **status**"])
def test_a_section_far_below_the_lead_still_counts(heading):
    assert public({"a.md": page(body="Text.\n\n" * 300 + f"{heading}\n\nDraft")}) == set()
