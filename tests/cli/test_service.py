import os
import signal
import subprocess
import sys
from pathlib import Path

import httpx2
import pytest

from tests.support.pack import ANN, BOB
from tests.support.relay import Barrier
from tests.support.servers import free_port, is_listening, wait_until

pytestmark = pytest.mark.slow


def test_serve_runs_every_role_and_finishes_mail_in_flight_on_sigterm(pack):
    port = free_port()
    pack.configure(web={"port": port}, ledger={"scan_every": "1s"}, digest={"review": "auto", "settle": "0s"})
    with pack.spawn("serve") as process:
        try:
            wait_until(lambda: is_listening(port))
            httpx2.post(f"http://127.0.0.1:{port}/subscribe", data={"email": BOB}, trust_env=False)
            pack.relay.wait_for(BOB)
            barrier = pack.relay.after_data = Barrier()
            pack.put("a", "Stage 2")
            assert barrier.reached.wait(60)
            process.send_signal(signal.SIGTERM)
            wait_until(lambda: not is_listening(port))
            barrier.opened.set()
            assert process.wait(60) == 0
        finally:
            process.kill()
    assert pack.states() == {BOB: "sent", ANN: "sent"}


def test_serve_refuses_an_unknown_role(pack):
    assert 'Did you mean "sender"' in pack.cli("serve", "--roles", "web,sendr", code=2).err


def test_the_demo_walks_the_whole_way_whatever_the_environment_says(tmp_path):
    environment = {**os.environ, "NOTIFIER_SMTP__PORT": "1", "NOTIFIER_CONFIG": "nowhere.toml"}
    command = [sys.executable, "-m", "notifier", "demo", "--once"]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")
    for expected in ("1. Signup", "Promising → Solid", "List-Unsubscribe-Post", "is unsubscribed"):
        assert expected in done.stdout
    assert list(tmp_path.iterdir()) == []


@pytest.mark.rehearsal
def test_a_wheel_holds_all_that_the_demo_needs(tmp_path):
    root = Path(__file__).parents[2]
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=root, check=True
    )
    subprocess.run(
        [sys.executable, "-m", "zipfile", "-e", next(tmp_path.glob("*.whl")), tmp_path], check=True
    )
    script = "import notifier.cli as cli; print(cli.__file__); cli.main(['demo', '--once'])"
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith(str(tmp_path))


def test_help_does_not_load_the_application():
    script = (
        "import sys, notifier.cli; print({'sqlalchemy', 'fastapi', 'pydantic', 'jinja2'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
