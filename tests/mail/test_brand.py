"""A publisher's logo, colour, links, styles and page templates."""

import random
import re
import shutil

import dkim
import pytest

from notifier.core.errors import ConfigError
from notifier.mail import accent, template_overrides
from notifier.ops.service import Service
from tests.support import looks
from tests.support.catalogues import write
from tests.support.desk import Desk
from tests.support.installation import Installation
from tests.support.pack import ANN, BOB


def test_the_logo_travels_inside_a_mail_whose_signature_holds(pack):
    looks.with_brand(pack)
    pack.configure(dkim={"domain": "example.org", "selector": "pack", "key_file": "dkim.pem"})
    record = "".join(pack.cli("dkim", "keygen").out.split('"')[1::2])
    [mail] = pack.announce()
    assert dkim.verify(mail.raw, dnsfunc=lambda *_, **__: record.encode())
    parts = list(mail.message.walk())
    assert [part.get_content_type() for part in parts] == [
        "multipart/alternative", "text/plain", "multipart/related", "text/html", "image/png",
    ]  # fmt: skip
    assert parts[-1].get_content() == (pack.folder / "logo.png").read_bytes()
    assert f'src="cid:{parts[-1]["Content-ID"][1:-1]}" alt="The Pack" width="168" height="56"' in mail.html
    assert (looks.IMPRINT in mail.text, "#7a1f5c" in mail.html, "#1b5e56" in mail.html) == (True, True, False)


def test_every_page_and_mail_has_the_brand(empty):
    looks.with_brand(empty)
    looks.publish_a_rich_digest(empty)
    pages = [page.text for name, page in looks.everything_a_reader_sees(empty) if not name.endswith(".atom")]
    assert all(looks.IMPRINT in page and "/static/logo" in page and "brand.css" in page for page in pages)
    assert all(looks.IMPRINT in mail.html and "cid:" in mail.html for mail in empty.relay.mails)
    assert empty.web.get("/static/logo").headers["content-type"] == "image/png"
    assert all(
        part in empty.web.get("/static/brand.css").text for part in ("--accent: #7a1f5c", "letter-spacing")
    )


def test_the_desk_previews_every_kind_with_the_logo(pack):
    looks.with_brand(pack)
    desk = Desk(pack)
    for kind in ("digest", "roundup", "confirm", "correction", "manage", "data"):
        assert f"/desk/mail/{kind}" in desk.get(f"/mail?kind={kind}").text
        assert 'src="data:image/png;base64,' in desk.get(f"/mail/{kind}").text
    assert (desk.get("/mail/alert").status_code, pack.deliveries()) == (404, [])


def test_any_accent_can_be_read_in_both_themes():
    chance = random.Random(1)
    for colour in ("#000000", "#ffffff", "#ffe600", *(f"#{chance.randrange(2**24):06x}" for _ in range(200))):
        for palette, paper in ((accent.light(colour), "#fbfaf7"), (accent.dark(colour), "#222321")):
            assert (
                min(accent.contrast(palette.accent, one) for one in (paper, palette.on_accent, palette.tint))
                >= 4.5
            )


def test_a_colour_that_had_to_be_changed_is_explained(pack):
    pack.configure(brand={"accent": "FE0"})
    assert "#ffee00 is too light to read: its contrast on white is 1.2" in pack.cli("doctor", code=1).out


@pytest.mark.parametrize(
    ("brand", "content", "message"),
    [
        ({"logo": "gone.png"}, "", "gone.png"),
        ({"logo": "file"}, "<svg/>", "no whole PNG"),
        ({"logo": "file"}, "x" * 200_000, "Keep it to 100 KB"),
        ({"stylesheet": "file"}, '@import "https://example.org/x.css";', "tracking guard"),
        (
            {"stylesheet": "file"},
            'a { content: "/*"; background: \\75rl(//example.org/x) } /* */',
            "tracking guard",
        ),
        ({"accent": "pink"}, "", "brand.accent"),
        ({"links": {"X": "javascript:alert(1)"}}, "", "brand.links.X"),
        ({"site_url": "https://example.org/?utm_source=mail"}, "", "campaign"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_brand_is_named_at_the_start_and_by_doctor(pack, brand, content, message):
    write(pack.folder, {"file": content})
    Installation.configure(pack, brand=brand)
    assert message in pack.cli("serve", "--roles", "scheduler", code=2).err
    assert re.search(
        f"FAIL.*{message}",
        pack.cli("doctor", code=1 if content or "logo" in brand else 2).out.replace("\n", " "),
    )


def test_the_consent_wording_may_hold_a_link_and_is_otherwise_text(pack):
    pack.configure(newsletter={"consent": "I *agree* <b> to [the policy](https://example.org/p)."})
    shown = 'I *agree* &lt;b&gt; to <a href="https://example.org/p">the policy</a>.'
    assert (shown in pack.web.get("/").text, shown in pack.web.get(pack.sign_up(BOB)).text) == (True, True)


def test_own_mail_templates_that_leave_out_what_is_switched_on_are_reported(pack):
    write(pack.folder / "mine", {"parts/item.txt": "{{ item.title }}"})
    pack.configure(
        newsletter={"templates": "mine"},
        brand={"links": {"Imprint": "https://example.org/imprint"}},
        ledger={"watch_evidence": True, "evidence_query": "select id as card_id, 1 as score from cards"},
    )
    report = pack.cli("doctor", code=1).out
    assert ("ledger.watch_evidence is set" in report, "brand.links is set" in report) == (True, False)


def test_a_page_can_be_overridden_and_a_file_that_overrides_nothing_is_reported(pack):
    files = {
        "web/privacy.html": (
            '{% extends "public.html" %}{% block main %}{% include "mine.html" %}{% endblock %}'
        ),
        "web/mine.html": "{% trans name=newsletter.name %}Ours at {{ name }}{% endtrans %}",
        "web/unsubscribe.html": "{{ nonsense }}",
        "web/desk/draft.html": "No",
        "home.html": "No",
        "digest/bodi.html": "No",
    }
    write(pack.folder / "mine", files)
    pack.configure(newsletter={"templates": "mine"})
    assert "Ours at The Pack" in pack.web.get("/privacy").text
    assert "<button" in pack.web.get(pack.link("unsubscribe", ANN)).text
    report = pack.cli("doctor", code=1).out
    assert ("unsubscribe.html uses nonsense" in report, report.count("which no page has")) == (True, 1)
    idle = [line for line in report.splitlines() if "overrides nothing" in line]
    assert (len(idle), 'mean "digest/body.html"' in idle[0], "mine/web/home.html" in idle[1]) == (
        3,
        True,
        True,
    )


@pytest.mark.parametrize(
    "source",
    [
        '<img src="//example.org/x.gif">',
        "<script></script>",
        '<img src="{{ brand.site_url }}/x.gif">',
        '<link rel="stylesheet" href="https://example.org/x">',
        "{% if %}",
    ],
)
def test_a_page_that_could_track_or_is_broken_stops_the_start(pack, source):
    write(pack.folder / "mine", {"web/home.html": source})
    pack.configure(newsletter={"templates": "mine"})
    with pytest.raises(ConfigError, match=r"web/home\.html"), Service(pack.site, ["scheduler"]):
        pass


def test_our_own_pages_would_pass_as_a_publishers(pack):
    shutil.copytree(
        template_overrides.PAGES,
        pack.folder / "mine/web",
        ignore=shutil.ignore_patterns("desk", "demo", "static"),
    )
    template_overrides.check_pages(pack.folder / "mine")
    assert list(template_overrides.idle(pack.folder / "mine")) == []


def test_the_guard_names_the_publishers_file_and_the_real_cause(pack):
    write(pack.folder / "mine", {"parts/item.html": '<img src="cid:mine">', "parts/why.txt": "Because."})
    pack.configure(newsletter={"templates": "mine"})
    [line] = [line for line in pack.cli("doctor", code=1).out.splitlines() if "cid:mine" in line]
    assert ("mine/parts/item.html cannot go" in line, "not attached" in line, "why.txt" in line) == (
        True,
        True,
        False,
    )
