import re
import tomllib
from pathlib import Path

import pytest

from notifier import config
from notifier.config.config_loading import known_keys
from tests.support.installation import run_cli

EXAMPLE = Path(__file__).parents[2] / "config.example.toml"
MINIMAL = """[newsletter]
name = "Päck"
base_url = "https://example.org/pack/"
from = "pack@example.org"
[smtp]
host = "smtp.example.org"
"""


def uncommented():
    return tomllib.loads(re.sub(r"(?m)^# (\[[\w.]+\]|\w+ = .*)$", r"\1", EXAMPLE.read_text("utf-8")))


@pytest.fixture
def file(tmp_path):
    (tmp_path / "config.toml").write_text(MINIMAL, "utf-8")
    return tmp_path / "config.toml"


def test_the_example_has_every_key_and_no_other():
    tables = uncommented()
    tables |= {f"{name}.oauth": tables[name].pop("oauth") for name in ("smtp", "imap")}
    assert {name: set(keys) for name, keys in tables.items()} == {
        name: set(keys) for name, keys in known_keys().items()
    }


@pytest.mark.parametrize(
    "other_source",
    [
        ("url", "query", "evidence_query"),
        ("git", "branch", "files", "include", "exclude", "records", "repeats", "fields"),
    ],
)
def test_the_example_shows_the_real_defaults(other_source):
    tables = uncommented()
    for key in other_source:
        del tables["ledger"][key]
    shown, defaults = config.from_mapping(tables, EXAMPLE.parent), config.load(EXAMPLE)
    for name, section in defaults:
        for key, default in section or ():
            if default:
                assert getattr(getattr(shown, name), key) == default, f"{name}.{key}"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
def test_the_file_may_be_saved_as_any_unicode(file, encoding):
    file.write_bytes(MINIMAL.replace("\n", "\r\n").encode(encoding))
    assert config.load(file).newsletter.name == "Päck"


def test_a_file_that_is_not_unicode_is_refused_if_a_setting_could_be_garbled(file):
    file.write_bytes(MINIMAL.replace("Päck", "Wieści").encode("cp1250"))
    assert "Save it as UTF-8" in run_cli("--config", file, "init", code=2).err
    file.write_bytes(MINIMAL.replace('"Päck"', '"Pack"  # Wieści').encode("cp1250"))
    assert config.load(file).newsletter.name == "Pack"


def test_variables_override_the_file_and_name_it(file, monkeypatch):
    monkeypatch.setenv("NOTIFIER_CONFIG", str(file))
    monkeypatch.setenv("NOTIFIER_SMTP__PASSWORD", "12345")
    monkeypatch.setenv("NOTIFIER_SMTP__RETRY", '["1s", "2m"]')
    monkeypatch.setenv("NOTIFIER_NEWSLETTER__FROM", "Other <other@example.org>")
    settings = config.load()
    assert (settings.smtp.password.get_secret_value(), settings.smtp.host) == ("12345", "smtp.example.org")
    assert (settings.smtp.retry[1].seconds, settings.newsletter.sender.name) == (120, "Other")


def test_relative_paths_start_at_the_files_folder(file):
    run_cli("--config", file, "init")
    assert (file.parent / "notifier.db").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("host =", "hots =", 'smtp.hots is not a known key. Did you mean "host"?'),
        ("[smtp]", "[smpt]", 'Did you mean "smtp"?'),
        ("[smtp]", "[smtp]\nsettle = '1m'", "It belongs under [digest]."),
        ('name = "Päck"', "", "newsletter.name is missing"),
        ("https://", "http://", "newsletter.base_url is not usable: use https"),
        ("pack@example.org", "pack", "newsletter.from is not usable"),
        ("[smtp]", "timezone = 'Europe/Berlim'\n[smtp]", 'Did you mean "Europe/Berlin"?'),
        ("[smtp]", "[smtp]\nlease = 30", "smtp.lease is not usable: write a number and a unit"),
        ("[smtp]", "[smtp]\nsecurity = 'none'\nusername = 'me'", "clear text"),
        ("[smtp]", "[ledger]\nurl = 'sqlite:///x.db'\n[smtp]", "set both url and query"),
        ('"Päck"', "“Päck”", "line 2"),
    ],
)
def test_a_wrong_setting_is_named_with_its_fix(file, old, new, message):
    file.write_text(MINIMAL.replace(old, new), "utf-8")
    error = run_cli("--config", file, "scan", code=2).err
    assert str(file) in error
    assert message in error


def test_a_missing_file_or_database_points_to_init(file):
    assert "notifier init" in run_cli("--config", file.with_name("other.toml"), "scan", code=2).err
    assert "notifier init" in run_cli("--config", file, "scan", code=2).err
    assert not (file.parent / "notifier.db").exists()
