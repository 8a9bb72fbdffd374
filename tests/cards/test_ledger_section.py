"""Pointing a configuration file at another ledger leaves nothing of how the earlier one was read."""

import tomllib

from notifier.config import ledger_section

PAGED_API = """
[ledger]
files = "https://example.org/api/tools"
records = "results"
next_page = "links.next"
encoding = "cp1250"
date_order = "mdy"
scan_every = "5m"
"""


def test_another_ledger_does_not_inherit_how_the_earlier_one_was_read(tmp_path):
    path = tmp_path / "config.toml"
    path.write_text(PAGED_API)
    ledger_section.set_ledger(path, {"files": "https://example.org/cards.json"})
    assert tomllib.loads(path.read_text())["ledger"] == {
        "files": "https://example.org/cards.json",
        "scan_every": "5m",
    }
