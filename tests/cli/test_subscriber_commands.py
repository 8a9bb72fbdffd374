import os
import pty
import select
import subprocess
import sys

import pytest

from notifier.core.states import Status
from notifier.subscribers import leaving
from tests.support.pack import ANN


def test_show_undo_bounce_unsubscribe_and_erase(pack):
    pack.do(leaving.stop, pack.key(ANN), Status.BOUNCED)
    assert "Status: bounced" in pack.cli("subscribers", "show", ANN).out
    pack.cli("subscribers", "undo-bounce", ANN)
    assert pack.statuses() == {ANN: "active"}
    pack.cli("subscribers", "unsubscribe", ANN)
    assert pack.statuses() == {ANN: "unsubscribed"}
    pack.cli("subscribers", "erase", ANN, "--yes")
    assert pack.statuses() == {}


@pytest.mark.slow
def test_a_long_command_shows_progress_with_a_rate_on_a_terminal(empty):
    (empty.folder / "list.csv").write_text(f"email\n{ANN}")
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "notifier", "subscribers", "import", "list.csv", "--consented"]
    environment = {**os.environ, "TERM": "xterm", "TTY_INTERACTIVE": "1"}
    subprocess.run(command, cwd=empty.folder, env=environment, stderr=terminal, check=True, timeout=60)
    os.write(terminal, b"end")  # so that the read cannot wait for ever
    shown = os.read(screen, 65536).decode(errors="replace")
    for descriptor in (screen, terminal):
        os.close(descriptor)
    assert "Storing" in shown
    assert "a second" in shown


@pytest.mark.slow
@pytest.mark.parametrize(("answer", "code", "readers"), [(b"n\n", 1, []), (b"y\n", 0, [ANN])])
def test_at_a_terminal_a_doubtful_column_is_asked_about_first(empty, answer, code, readers):
    (empty.folder / "list.csv").write_text(f"email,Peruttu\n{ANN},ei")
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    command = [sys.executable, "-m", "notifier", "subscribers", "import", "list.csv", "--consented"]
    done = subprocess.run(command, cwd=empty.folder, stdin=terminal, stderr=terminal, timeout=60)
    shown = b""
    while b"[y/N]" not in shown and select.select([keyboard], [], [], 5)[0]:
        shown += os.read(keyboard, 65536)
    for descriptor in (keyboard, terminal):
        os.close(descriptor)
    assert (done.returncode, empty.readers()) == (code, readers)
    assert b'"Peruttu"' in shown
