"""A ledger's credentials stay out of messages, and travel only as its settings say."""

import ssl
from pathlib import Path

import pytest
from sqlalchemy import make_url

from notifier.cards.sources import git_program, mysql
from notifier.cards.sources.fetched_files import shown
from notifier.config.setting_types import is_private_channel


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("https://ann:secret@example.org/cards.csv", "https://example.org/cards.csv"),
        ("https://example.org/cards?key=secret", "https://example.org/cards"),
        ("at 'https://token@example.org/a#secret' now", "at 'https://example.org/a' now"),
        ("cards/what?.md", "cards/what?.md"),
    ],
)
def test_an_address_is_shown_without_what_may_be_a_credential(text, expected):
    assert shown(text) == expected


@pytest.mark.parametrize(
    ("said", "location", "expected"),
    [
        (b"fatal: ann may not use secret.\n", "https://ann:secret@example.org/r", "*** may not use ***"),
        (b"error: wrong a/b", "https://:a%2Fb@example.org/r", "wrong ***"),
        (b"fatal: no such branch\n", "/srv/cards", "no such branch"),
    ],
)
def test_what_git_says_is_told_without_the_credentials(said, location, expected):
    assert git_program.reason(said, location) == expected


@pytest.mark.parametrize(
    ("mode", "verifies", "checks_name"),
    [
        ("required", ssl.CERT_NONE, False),
        ("VERIFY_CA", ssl.CERT_REQUIRED, False),
        ("VERIFY_IDENTITY", ssl.CERT_REQUIRED, True),
    ],
)
def test_each_ssl_mode_checks_what_mysqls_own_client_would(mode, verifies, checks_name):
    url, arguments = mysql.with_tls(make_url(f"mysql://localhost/site?ssl-mode={mode}"), Path())
    context = arguments["ssl"]
    assert (dict(url.query), context.verify_mode, context.check_hostname) == ({}, verifies, checks_name)


@pytest.mark.parametrize(
    ("url", "private"),
    [
        ("https://example.org/token", True),
        ("http://localhost:8000/token", True),
        ("http://[::1]/token", True),
        ("http://example.org/token", False),
        ("http://localhost.example.org/token", False),
        ("ftp://localhost/token", False),
        ("https:///token", False),
    ],
)
def test_a_secret_may_go_only_over_https_or_to_this_machine(url, private):
    assert is_private_channel(url) is private
