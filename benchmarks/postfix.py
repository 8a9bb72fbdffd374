"""Postfix's smtp-sink and smtp-source, unpacked from Debian's package. No mail server is started."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.support.servers import IS_ROOT, free_port, is_listening, wait_until

ROOT = Path(sys.prefix) / "postfix"
ENVIRONMENT = {**os.environ, "LD_LIBRARY_PATH": str(ROOT / "usr/lib/postfix")}


def tool(name):
    if not ROOT.exists():
        subprocess.run(
            ["apt-get", "download", "-qq", "postfix"], cwd=sys.prefix, check=True, capture_output=True
        )
        package = next(Path(sys.prefix).glob("postfix_*.deb"))
        subprocess.run(["dpkg", "-x", package, ROOT], check=True)
        package.unlink()
    return str(ROOT / "usr/sbin" / name)


@contextmanager
def sink():
    """Yields the port."""
    port = free_port()
    command = [tool("smtp-sink"), *(["-u", "nobody"] if IS_ROOT else []), f"127.0.0.1:{port}", "256"]
    with subprocess.Popen(command, env=ENVIRONMENT) as process:
        try:
            wait_until(lambda: is_listening(port))
            yield port
        finally:
            process.terminate()


def source(port, mails, connections, message):
    return [
        tool("smtp-source"),
        "-d",
        "-s",
        str(connections),
        "-m",
        str(mails),
        "-F",
        str(message),
        f"127.0.0.1:{port}",
    ]
