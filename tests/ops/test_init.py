import os
import pty
import subprocess
import sys

import pytest

from notifier import config
from tests.support.installation import run_cli


def test_flags_and_a_provider_fill_in_the_relay(tmp_path):
    file = tmp_path / "new" / "config.toml"
    flags = ["--name", 'The "Päck"', "--base-url", "https://example.org/pack", "--from", "pack@example.org"]
    said = run_cli("--config", file, "init", *flags, "--provider", "ses", "--region", "eu-west-1").out
    settings = config.load(file)
    assert (settings.newsletter.name, settings.smtp.host) == (
        'The "Päck"',
        "email-smtp.eu-west-1.amazonaws.com",
    )
    assert (settings.smtp.provider, settings.smtp.security) == ("ses", "starttls")
    assert all(step in said for step in ("NOTIFIER_SMTP__PASSWORD", "editors add", "notifier doctor"))
    written = file.read_text()
    assert "left as it is" in run_cli("--config", file, "init", "--name", "Other").err
    assert file.read_text() == written


@pytest.mark.parametrize("flags", [("--provider", "microsoft365"), ("--smtp-host", "smtp.office365.com")])
def test_microsoft_365_gets_its_limits_and_a_word_about_its_copies(tmp_path, flags):
    said = run_cli("--config", tmp_path / "c.toml", "init", *flags).out
    smtp = config.load(tmp_path / "c.toml").smtp
    assert (smtp.host, smtp.provider) == ("smtp.office365.com", "microsoft365")
    assert (smtp.per_minute, smtp.per_day, smtp.connections) == (30, 10_000, 3)
    assert "Sent Items" in said
    assert "[smtp.oauth]" in said


def test_a_wrong_flag_writes_nothing(tmp_path):
    assert (
        "use https"
        in run_cli("--config", tmp_path / "c.toml", "init", "--base-url", "http://example.org", code=2).err
    )
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
def test_on_a_terminal_it_asks_and_asks_again_after_a_wrong_answer(tmp_path):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"Mine\nexample.org\nhttps://example.org\nme@example.org\n1 Street\nsendgrid\n\n")
    command = [sys.executable, "-m", "notifier", "init"]
    done = subprocess.run(command, stdin=terminal, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    for descriptor in (keyboard, terminal):
        os.close(descriptor)
    assert "base_url is not usable" in done.stderr
    settings = config.load(tmp_path / "config.toml")
    assert (settings.newsletter.name, settings.newsletter.postal_address, settings.smtp.username) == (
        "Mine",
        "1 Street",
        "apikey",
    )


def test_a_second_newsletter_in_a_folder_gets_a_database_of_its_own(tmp_path):
    files = [tmp_path / "en.toml", tmp_path / "config.toml"]
    for file in files:
        assert "Created the database" in run_cli("--config", file, "init", "--name", file.stem).out
    assert len({config.load(file).database.url for file in files}) == 2
