"""`doctor --received`, on test mails that are changed in the ways in which relays change them."""

import re
from email import message_from_bytes, policy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from notifier.core.errors import InvalidInput
from notifier.core.links import Links
from notifier.ops.doctor import received_mail
from tests.support import looks
from tests.support.databases import done_once
from tests.support.pack import EDITOR
from tests.support.servers import Postfix, wait_until

PASSED = "Authentication-Results: mx.example.net;\r\n dkim=pass header.d=example.org; spf=pass; dmarc=pass"
PIXEL = '<img src="https://open.relay.example/o/1" width="1" height="1" alt="">'


def send_a_test(pack):
    pack.change("a", "Solid", title="Über <b> & Co")
    pack.write(intro="From now on, see [this](https://example.net/a?b=1&c=2) and https://example.net/ü.")
    pack.cli("digest", "test", EDITOR)
    pack.cli("send")
    wait_until(lambda: pack.relay.to(EDITOR))
    return pack.relay.to(EDITOR)[0].raw


@done_once
def send_a_test_with_a_brand(pack):
    looks.with_brand(pack)
    send_a_test(pack)


@pytest.fixture
def mail(pack):
    send_a_test_with_a_brand(pack)
    return pack.relay.to(EDITOR)[0].raw


def examine(pack, raw, *, verdicts=PASSED, code=0):
    """Returns the findings that are not ok, as {check: message}."""
    file = pack.folder / "arrived.eml"
    file.write_bytes(f"{verdicts}\r\n".lstrip().encode() + raw)
    found = pack.cli("doctor", "--received", file, "--json", code=code).json()
    assert all(one["fix"] for one in found if one["level"] != "ok")
    return {one["check"]: one["message"] for one in found if one["level"] != "ok"}


def parsed(raw):
    return message_from_bytes(raw, policy=policy.SMTP.clone(refold_source="none"))


def rewritten(raw, *, plain=str, html=str, encoding="base64"):
    message = parsed(raw)
    for subtype, change in (("plain", plain), ("html", html)):
        part = message.get_body([subtype])
        part.set_content(change(part.get_content()), subtype=subtype, cte=encoding)
    return message.as_bytes()


def test_a_mail_that_was_only_encoded_or_saved_anew_passes(pack, mail):
    assert examine(pack, mail) == {}
    assert examine(pack, rewritten(mail)) == {}
    assert examine(pack, rewritten(mail, encoding="8bit")) == {}
    assert examine(pack, mail.replace(b"\r\n", b"\n").replace(b"\nFrom ", b"\n>From ")) == {}
    assert examine(pack, re.sub(rb"Message-ID: .*", b"Message-ID: <1@relay.example>\r", mail)) == {}


@pytest.mark.parametrize(
    "link",
    [
        "https://u1.ct.sendgrid.net/ls/click?upn=abc",
        "https://email.mg.example.org/c/eJwabc",
        "https://track.pstmrk.it/3s/example.net%2Fa/abc",
        "https://abc.r.eu-west-1.awstrack.me/L0/https:%2F%2Fexample.net%2Fa/1/abc",
        "https://abc.r.sp1-brevo.net/tr/cl/abc",
        "https://example.net/a?b=1&amp;c=2&amp;reader=7",
    ],
)
def test_one_rewritten_link_fails_and_its_host_is_named(pack, mail, link):
    changed = rewritten(mail, html=lambda html: html.replace("https://example.net/a?b=1&amp;c=2", link))
    found = examine(pack, changed, code=1)
    assert list(found) == ["Links"]
    assert link.split("/")[2] in found["Links"]


def test_links_that_are_rewritten_only_in_the_plain_text_fail(pack, mail):
    changed = rewritten(mail, plain=lambda text: text.replace("//example.net/", "//click.relay.example/"))
    assert "click.relay.example" in examine(pack, changed, code=1)["Links"]


@pytest.mark.parametrize(
    ("subtype", "addition", "words"),
    [
        ("html", PIXEL, "a remote image"),
        ("html", f"<!--[if mso]>{PIXEL}<![endif]-->", "a remote image"),
        ("html", '<div style="background: url(https://open.relay.example/1)"></div>', "CSS that loads"),
        ("html", "<p>Sent for free</p>", "The HTML has other words"),
        ("plain", "Sent for free", "The plain text has other words"),
    ],
)
def test_a_pixel_or_a_footer_fails(pack, mail, subtype, addition, words):
    changed = rewritten(mail, **{subtype: lambda body: body + addition})
    assert words in examine(pack, changed, code=1)["Additions"]


def test_an_attachment_fails(pack, mail):
    message = parsed(mail)
    message.add_attachment(b"%PDF", maintype="application", subtype="pdf")
    assert "application/pdf" in examine(pack, message.as_bytes(), code=1)["Additions"]


def test_a_file_that_is_cut_short_fails(pack, mail):
    assert "Additions" in examine(pack, mail[: mail.index(b"text/html")], code=1)


@pytest.mark.parametrize(
    ("pattern", "replacement"),
    [
        (rb"List-Unsubscribe-Post: .*\n", b""),
        (rb"List-Unsubscribe: <.*>", b"List-Unsubscribe: <https://leave.relay.example/1>"),
        (rb"List-Unsubscribe: <(.*)>", rb"List-Unsubscribe: =?utf-8?q?=3C\1=3E?="),
        (rb"List-Id:", b"List-Unsubscribe: <mailto:leave@relay.example>\r\nList-Id:"),
        (rb"List-Id:", b"DKIM-Signature: v=1; bh=x; h=from:list-unsubscribe; b=x\r\nList-Id:"),
    ],
    ids=["removed", "replaced", "encoded", "doubled", "not signed"],
)
def test_unsubscribe_headers_must_arrive_whole(pack, mail, pattern, replacement):
    assert list(examine(pack, re.sub(pattern, replacement, mail), code=1)) == ["Unsubscribe"]


@pytest.mark.parametrize(
    ("headers", "failing"),
    [
        (["mx; dkim=fail; dkim=pass; spf=pass (a (b); dmarc=fail) smtp.mailfrom=x; dmarc=pass"], []),
        (["spf=pass (sender IP is 192.0.2.1) smtp.mailfrom=x; dkim=none;dmarc=pass action=none"], ["DKIM"]),
        (["mx; arc=pass (i=1; spf=pass); dkim=pass; SPF=SoftFail; dmarc=bestguesspass"], ["SPF", "DMARC"]),
        (["mx; dmarc=pass", "mx; dkim=fail", "mx; dkim=pass", "spf.mx; spf=pass"], []),
        (["mx; spf=pass; dkim=fail; dmarc=fail", "relay; dkim=pass; dmarc=pass"], ["DKIM", "DMARC"]),
    ],
    ids=["comments", "no server name", "not a pass", "a header each", "the last server counts"],
)
def test_the_receivers_verdicts_are_reported(pack, mail, headers, failing):
    verdicts = "\r\n".join(f"Authentication-Results: {header}" for header in headers)
    assert list(examine(pack, mail, verdicts=verdicts, code=1 if failing else 0)) == failing


def test_a_verdict_that_is_missing_is_not_called_a_pass(pack, mail):
    assert list(examine(pack, mail, verdicts="Received-SPF: Pass (mailfrom)")) == ["DKIM", "DMARC"]


def test_a_readers_mail_has_no_summary_and_is_not_passed(pack):
    [mail] = pack.announce()
    found = examine(pack, mail.raw, code=1)
    assert "no test mail" in found["Links"]
    assert pack.link("unsubscribe", mail.recipient) not in str(found)


def test_a_file_that_is_no_mail_says_how_to_get_one(pack):
    assert "not a mail" in examine(pack, b"<html>Hello</html>", verdicts="", code=1)["Mail"]
    assert "There is no file" in pack.cli("doctor", "--received", pack.folder / "none.eml", code=2).err


def test_a_strangers_mail_gets_one_answer_and_no_advice_about_the_relay(pack):
    mail = f"From: shop@example.net\r\nContent-Type: text/html\r\n\r\n{PIXEL}".encode()
    found = examine(pack, mail, code=1)
    assert list(found) == ["Mail"]
    assert "no test mail of ours" in found["Mail"]


@given(st.data())
def test_no_damage_to_a_mail_crashes_the_check(data):
    raw = (
        f"{PASSED}\r\nFrom: a@example.org\r\nX-Pack-Contents: 00000000 00000000\r\n"
        'Content-Type: multipart/related; boundary="b"\r\n\r\n--b\r\nContent-Type: text/html; charset=utf-8'
        '\r\n\r\n<a href="https://x/">y</a>\r\n--b\r\nContent-Type: image/png\r\nContent-ID: <i>\r\n\r\n--b--'
    ).encode()
    at = data.draw(st.integers(0, len(raw)))
    junk = data.draw(
        st.binary(max_size=20) | st.sampled_from([b"=?x?b?\xff?=", b"\0", b"<![x", b"; a*", b"["])
    )
    try:
        found = list(received_mail.check(raw[:at] + junk + raw[at:], Links("https://example.org")))
    except InvalidInput as error:
        found = [error]
    assert found


@pytest.mark.slow
def test_a_signed_mail_passes_after_a_real_postfix(pack):
    pack.configure(dkim={"domain": "example.org", "selector": "pack", "key_file": "dkim.pem"})
    pack.cli("dkim", "keygen")
    with Postfix(pack.smtp.port) as postfix:
        pack.configure(smtp={"port": postfix.port})
        raw = send_a_test(pack)
    assert b"(Postfix)" in raw
    assert examine(pack, raw) == {}


@pytest.mark.parametrize("content_type", [b"text/html; charset=ut\0f-8", b"text/html;\0*"])
def test_a_damaged_content_type_is_named_as_unreadable(content_type):
    raw = b"From: a@example.org\r\nContent-Type: " + content_type + b"\r\n\r\nText"
    with pytest.raises(InvalidInput, match="cannot be read"):
        list(received_mail.check(raw, Links("https://example.org")))
