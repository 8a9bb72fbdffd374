"""What follows from a relay's host name. No test connects to one of these hosts."""

from pathlib import Path

import pytest

from notifier import config
from notifier.config import relay_hosts
from notifier.delivery.providers import PROVIDERS
from notifier.ops.doctor import provider_checks
from notifier.ops.first_setup import TRIAL


def smtp(**keys):
    return config.from_mapping({"newsletter": TRIAL, "smtp": keys}, Path()).smtp


def findings(hooks=None, **keys):
    settings = config.from_mapping({"newsletter": TRIAL, "smtp": keys, "hooks": hooks or {}}, Path())
    return [(one.level, f"{one.message} {one.fix}") for one in provider_checks.check(settings)]


@pytest.mark.parametrize(
    ("host", "provider"),
    [
        (" SMTP.SendGrid.net. ", "sendgrid"),
        ("smtp.eu.mailgun.org", "mailgun"),
        ("smtp.postmarkapp.com", "postmark"),
        ("email-smtp-fips.us-gov-west-1.amazonaws.com", "ses"),
        ("ec2-192-0-2-1.compute-1.amazonaws.com", "none"),
        ("smtp.sendgrid.net.example.org", "none"),
        ("smtp.notsendgrid.net", "none"),
    ],
)
def test_the_provider_follows_from_a_known_host(host, provider):
    assert smtp(host=host).provider == provider


@pytest.mark.parametrize("name", PROVIDERS)
def test_the_host_that_init_writes_leads_back_to_its_provider(name):
    assert smtp(host=PROVIDERS[name].host("")).provider == name


def test_a_provider_that_is_set_stands_behind_a_relay_of_ones_own():
    assert smtp(host="relay.example.org", provider="sendgrid").provider == "sendgrid"
    assert findings(host="relay.example.org", provider="sendgrid") == []


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"host": "smtp-relay.brevo.com"}, "Brevo rewrites links"),
        ({"host": "smtp-relay.sendinblue.com", "provider": "sendgrid"}, "Brevo rewrites links"),
        ({"host": "smtp.sendgrid.net", "provider": "none"}, "Remove smtp.provider"),
        ({"host": "smtp.sendgrid.net", "provider": "mailgun"}, "Remove smtp.provider"),
        ({"host": "smtp.postmarkapp.com"}, "smtp-broadcasts.postmarkapp.com"),
    ],
)
def test_a_relay_that_would_track_or_is_not_for_newsletters_fails(keys, words):
    [failure] = [text for level, text in findings(**keys) if level == "fail"]
    assert words in failure


def test_a_relay_whose_account_decides_about_tracking_is_named():
    [(level, text)] = findings(host="in-v3.mailjet.com")
    assert level == "warn"
    assert "Mailjet" in text
    assert "doctor --received" in text


@pytest.mark.parametrize("key", ["password", "mailgun_signing_key", "sendgrid_public_key"])
def test_a_hook_needs_a_provider_so_that_our_mail_is_marked(key):
    [(level, text)] = findings(host="relay.example.org", hooks={key: "secret"})
    assert level == "fail"
    assert "Set smtp.provider" in text
    assert findings(host="relay.example.org", provider="mailgun", hooks={key: "secret"}) == []


@pytest.mark.parametrize(
    ("host", "header"),
    [
        ("smtp.sendgrid.net", '"clicktrack": {"settings": {"enable": 0}}'),
        ("smtp.mailgun.org", "X-Mailgun-Track-Clicks: no"),
        ("smtp-broadcasts.postmarkapp.com", "X-PM-TrackLinks: None"),
    ],
)
def test_a_known_host_alone_switches_off_tracking(pack, monkeypatch, host, header):
    monkeypatch.setitem(relay_hosts._PROVIDERS, relay_hosts.provider_at(host), r"127\.0\.0\.1")
    pack.configure(smtp={"host": "127.0.0.1"})
    [mail] = pack.announce()
    assert header.encode() in mail.raw


def test_doctor_exits_with_1_for_a_relay_known_to_track(pack, monkeypatch):
    monkeypatch.setitem(relay_hosts._TRACKERS, "Loopback", r"127\.0\.0\.1")
    found = pack.cli("doctor", "--json", code=1).json()
    assert [one["level"] for one in found if one["check"] == "Tracking"] == ["fail"]


def test_limits_above_those_of_microsoft_365_are_named():
    said = " ".join(text for _, text in findings(host="smtp.office365.com", per_day=20_000, connections=3))
    assert "smtp.per_minute" in said
    assert "smtp.per_day" in said
    assert "smtp.connections" not in said
    assert "keeps a copy" in said
