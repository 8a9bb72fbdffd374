"""The README's commands are run, and every command, option and link that the manual names exists."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from notifier.config.config_loading import known_keys
from tests.support.catalogues import Repository
from tests.support.installation import run_cli
from tests.support.pack import ANN

ROOT = Path(__file__).parents[2]
README = (ROOT / "README.md").read_text("utf-8")
PEPS = "https://github.com/python/peps"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", README, re.DOTALL)


@pytest.mark.slow
@pytest.mark.rehearsal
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

    def pep(number, status):
        return {
            f"peps/pep-{number:04}.rst": f"PEP: {number}\nTitle: Style\nStatus: {status}\nType: Process\n"
        }

    repository = Repository(tmp_path / "peps.git")
    repository.git("remote", "add", "origin", PEPS)
    repository.commit(pep(7, "Active") | pep(8, "Draft"))
    (tmp_path / "readers.csv").write_text(f"email\n{ANN}")
    begin, send = (block for block in blocks("sh") if re.match("notifier (init|scan)", block))
    [section] = blocks("toml")
    assert section in run(begin.replace(PEPS, str(repository.folder))).replace(str(repository.folder), PEPS)
    repository.commit(pep(8, "Final"))
    run(send)
    assert [(mail.recipient, mail.subject) for mail in empty.relay.mails] == [
        (ANN, "PEP 8: Style is now Final")
    ]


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
    keys = known_keys()
    for section, key in re.findall(rf"`({'|'.join(keys)})\.(?!md|html|txt|pem|db)(\w+)", text):
        assert key in keys[section] or f"{section}.{key}" in keys
    for link in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / link).exists(), link
