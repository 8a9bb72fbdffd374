"""The README's commands are run, and every command, option and link that the manual names exists."""

import os
import re
import shlex
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from notifier import config
from tests.support.installation import run_cli
from tests.support.pack import ANN

ROOT = Path(__file__).parents[2]
README = (ROOT / "README.md").read_text("utf-8")
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", README, re.DOTALL)


@pytest.mark.slow
def test_the_readmes_commands_take_a_new_user_to_a_sent_digest(empty, tmp_path):
    environment = {
        **os.environ,
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "NOTIFIER_SMTP__PORT": str(empty.smtp.port),
    }

    def run(block):
        answers = "y\n"
        done = subprocess.run(
            ["sh", "-ec", block], cwd=tmp_path, env=environment, input=answers, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def ledger(statement):
        with closing(sqlite3.connect(tmp_path / "site.db")) as site, site:
            site.execute(statement)

    ledger("create table tools as select 'helm' slug, 'HELM' name, 'Beta' state, 'A suite.' blurb")
    (tmp_path / "readers.csv").write_text(f"email\n{ANN}")
    begin, watch, send = (
        block for block in blocks("sh") if block.startswith("notifier") and "serve" not in block
    )
    [section] = blocks("toml")
    assert section.splitlines()[-1] in run(begin)
    with (tmp_path / "config.toml").open("a") as file:
        file.write(f"\n{section}")
    run(watch)
    ledger("update tools set state = 'Stable'")
    run(send)
    assert [(mail.recipient, mail.subject) for mail in empty.relay.mails] == [(ANN, "HELM is now Stable")]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_option_target_key_and_link_exists(page):
    text = page.read_text("utf-8")
    assert text.startswith("# ")
    for line in re.findall(r"(?:^|`)notifier ([a-z][^`#|>\n]*)", text, re.MULTILINE):
        words = shlex.split(line)
        group = "Commands:" in run_cli(words[0], "--help").out
        usage = run_cli(*words[: 1 + group], "--help").out
        assert all(word in usage for word in words if word.startswith("--")), line
    for target in re.findall(r"(?:^|`)make (\w+)", text, re.MULTILINE):
        assert f"\n{target}:" in (ROOT / "Makefile").read_text()
    keys = config.loading.known_keys()
    for section, key in re.findall(rf"`({'|'.join(keys)})\.(?!md|html|txt|pem|db)(\w+)", text):
        assert key in keys[section] or f"{section}.{key}" in keys
    for link in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / link).exists(), link
