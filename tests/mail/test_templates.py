import copy
import pickle
from typing import get_args

import pytest

from notifier.core.package_data import folder
from notifier.core.states import ProviderName
from notifier.core.text import web_url
from notifier.delivery.providers import PROVIDERS
from notifier.digests.content import editions
from notifier.mail.mail_kinds import KINDS, Kind
from notifier.mail.render import TemplateError
from tests.support.pack import ANN, BOB


def override(pack, name, source):
    path = pack.folder / "mine" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(source if isinstance(source, bytes) else source.encode())
    pack.configure(newsletter={"templates": "mine"})
    return path


def with_html(extra):
    return f'<p><a href="{{{{ unsubscribe_url }}}}">Leave</a></p>{extra}'


def test_every_kind_of_mail_renders(pack):
    kinds = {path.parent.name for path in (folder("templates") / "email").glob("*/subject.txt")}
    assert {mail.kind for mail in pack.site.templates.render_samples()} == kinds == set(Kind) - {Kind.TEST}
    assert KINDS.keys() == set(Kind)


def test_an_operator_can_override_one_file(pack):
    override(pack, "digest/subject.txt", "\ufeff[{{ newsletter.name }}]\r\n{{ headline }}\r\n")
    assert pack.announce()[0].subject == "[The Pack] Card a is now Solid"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("fine\n{% if %}", r"mine/digest/body.html, line 2"),
        ("{{ nonsense }}", "line 1 is broken: 'nonsense' is undefined"),
        ('{% include "gone.html" %}', "no template gone.html"),
        ("é".encode("utf-16"), "not saved as UTF-8"),
        ("<p>No way out</p>", "lacks {{ unsubscribe_url }}"),
    ],
)
def test_a_broken_template_is_named_and_blocks_approval(pack, source, message):
    override(pack, "digest/body.html", source)
    pack.change("a", "Solid")
    with pytest.raises(TemplateError, match=message):
        pack.approve()


def test_a_template_that_breaks_after_release_loses_nothing_and_stops_no_confirmation(pack):
    pack.queue()
    path = override(pack, "digest/body.txt", "{{ nonsense }}")
    pack.sign_up(BOB)
    assert pack.states() == {ANN: "waiting", BOB: "sent"}
    assert "digest/body.txt" in pack.problems()["template:digest"]
    path.unlink()
    pack.configure()
    assert [mail.recipient for mail in pack.send()] == [ANN]
    assert pack.problems() == {}


@pytest.mark.parametrize(
    "html",
    [
        '<img src="https://t.example/p.gif">',
        "<IMG SRC=//t.example/p.gif>",
        '<img srcset="https://t.example/p.gif 2x">',
        '<table background="https://t.example/p.gif"></table>',
        '<svg><image href="https://t.example/p.gif"/></svg>',
        '<svg><rect fill="url(https://t.example/p.svg)"/></svg>',
        '<p style="background: URL(https://t.example/p.gif)">x</p>',
        r'<p style="background: \75rl(https://t.example/p.gif)">x</p>',
        '<style>@import "https://t.example/a.css";</style>',
        "<style>@font-face { font-family: x }</style>",
        '<link rel="stylesheet" href="https://t.example/a.css">',
        "<script>1</script>",
        '<img alt="a > b" src="https://t.example/p.gif">',
        '<p onclick="x()">x</p>',
        "<form></form>",
        '<meta http-equiv="refresh" content="0; https://t.example">',
        '<!--[if mso]><v:fill src="https://t.example/p.gif"/><![endif]-->',
        '<a href="https://example.org" ping="https://t.example">x</a>',
        '<a href="https://t.example/?to={{ manage_url | urlencode }}">x</a>',
        '<a href="{{ manage_url }}?from=digest">x</a>',
        '<a href="https://example.org/?utm_campaign=x">x</a>',
    ],
)
def test_the_guard_refuses_tracking_in_html(pack, html):
    override(pack, "digest/body.html", with_html(html))
    with pytest.raises(TemplateError, match="tracking guard refuses"):
        pack.site.templates.render_samples()


def test_the_guard_runs_on_every_mail_that_leaves(pack):
    override(pack, "confirm/body.txt", "{{ confirm_url }} https://t.example/?u={{ confirm_url }}")
    pack.web.post("/subscribe", data={"email": BOB})
    assert pack.send() == []
    assert "a link that identifies the reader" in pack.problems()["template:confirm"]


def test_an_embedded_image_is_allowed(pack):
    override(pack, "digest/body.html", with_html('<img alt="Logo" src="data:image/png;base64,iVBORw0K">'))
    assert "data:image/png" in pack.announce()[0].html


@pytest.mark.parametrize(
    ("url", "clean"),
    [
        ("https://x.example/?utm_source=a&UTM_Medium=b", "https://x.example/"),
        ("https://x.example/p?fbclid=1&q=a%20b+c&gclid=2#top", "https://x.example/p?q=a%20b+c#top"),
        ("https://x.example/?q=1&mc_eid=2#utm_term=3", "https://x.example/?q=1"),
        ("https://x.example/?autumn=1&ref=2", "https://x.example/?autumn=1&ref=2"),
    ],
)
def test_campaign_parameters_are_stripped_from_card_and_note_links(pack, url, clean):
    assert web_url(url) == clean
    pack.change("a", "Solid", url=url, summary=f"See {url}")
    pack.write(subject=f"At {url}", intro=f"Bare {url} and <{url}>", notes={"a": f"[Linked]({url})"})
    pack.approve()
    [mail] = pack.send()
    assert mail.text.count(clean) == 6
    assert not any(name in mail.html.lower() for name in ("utm_", "clid", "mc_eid"))


@pytest.mark.parametrize(
    ("smtp", "header", "value"),
    [
        ({"provider": "mailgun"}, "X-Mailgun-Track-Opens", "no"),
        ({"provider": "postmark"}, "X-PM-TrackLinks", "None"),
        ({"provider": "sendgrid"}, "X-SMTPAPI", '"opentrack": {"settings": {"enable": 0}}'),
        ({"provider": "ses", "ses_configuration_set": "quiet"}, "X-SES-CONFIGURATION-SET", "quiet"),
    ],
)
def test_a_provider_is_told_not_to_track(pack, smtp, header, value):
    pack.configure(smtp=smtp)
    pack.sign_up(BOB)
    pack.announce()
    assert [value in mail.message[header] for mail in pack.relay.mails] == [True, True]


def test_an_entry_has_plain_attributes_and_can_be_copied(pack):
    pack.change("a", "Solid")
    [entry] = pack.get(editions.of_draft, pack.draft()).entries
    assert copy.copy(entry) == copy.deepcopy(entry) == pickle.loads(pickle.dumps(entry)) == entry
    assert vars(entry)["title"] == "Card a"


def test_every_provider_that_the_configuration_accepts_has_a_file():
    assert set(PROVIDERS) == set(get_args(ProviderName))
