"""Runs the `git` program so that nothing of a repository can run, nothing asks, and no secret is shown."""

import os
import re
import signal
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote

from notifier.cards.sources.fetched_files import shown
from notifier.cards.sources.read_deadline import too_slow
from notifier.core.errors import ConfigError
from notifier.core.text import one_line, shorten

_SETTINGS = (
    f"core.hooksPath={os.devnull}",
    # Each fetch leaves one pack, and `Cache._tidy` alone decides when to clear them out.
    "fetch.unpackLimit=1",
    "gc.auto=0",
    "maintenance.auto=false",
    "core.logAllRefUpdates=false",
)
# Set inside a hook, these would point git at the wrong repository.
_NOT_INHERITED = re.compile(
    r"GIT_(?:DIR|WORK_TREE|INDEX_FILE|NAMESPACE|\w*OBJECT\w*|QUARANTINE_PATH|TRACE\w*)"
)


def run(
    repository: Path, arguments: Sequence[str], *, deadline: float, given: bytes = b""
) -> subprocess.CompletedProcess[bytes]:
    """Returns how git ended and what it wrote.

    Raises ConfigError if it is not installed, and LedgerError once `time.monotonic` passes the deadline.
    """
    settings = [part for setting in _SETTINGS for part in ("-c", setting)]
    command = ["git", *settings, f"--git-dir={repository}", *arguments]
    pipe = subprocess.PIPE
    try:
        process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=pipe, env=_environment(), start_new_session=True
        )
    except FileNotFoundError:
        raise ConfigError("The `git` program is not installed.", "Install it, 2.29 or newer.") from None
    with process:
        try:
            output, errors = process.communicate(given, max(0, deadline - time.monotonic()))
        except BaseException as error:
            os.killpg(process.pid, signal.SIGKILL)  # with the helpers that it started
            if isinstance(error, subprocess.TimeoutExpired):
                raise too_slow() from None
            raise
    return subprocess.CompletedProcess(command, process.returncode, output, errors)


def reason(errors: bytes, location: str) -> str:
    """Returns what git said, with its advice and without the credentials in this location."""
    text = shown(errors.decode(errors="replace"))
    for secret in _credentials(location):
        spellings = f"{re.escape(secret)}|{re.escape(unquote(secret))}"
        text = re.sub(rf"(?<!\w)(?:{spellings})(?!\w)", "***", text)
    text = re.sub(r"(?m)^(?:fatal|error|hint): ", "", text)
    return shorten(one_line(text), 2000).rstrip(".")


def _credentials(location: str) -> list[str]:
    """Returns the user and password in a URL, as far as it has any."""
    found = re.search(r"://([^/]*)@", location)
    if found is None:
        return []
    return [part for part in found[1].split(":") if part]


def _environment() -> dict[str, str]:
    inherited = {key: value for key, value in os.environ.items() if not _NOT_INHERITED.fullmatch(key)}
    return inherited | {
        "GIT_TERMINAL_PROMPT": "0",
        "GIT_ALLOW_PROTOCOL": "file:git:http:https:ssh",
        "LC_ALL": "C",
    }
