"""Runs many commands of the release in the working folder, and imports its code only once.

Each line of input is a command's arguments in JSON. The answer is a line with its exit code and output.
"""

import importlib
import json
import multiprocessing
import os
import sys
import tempfile

from notifier import cli

# Between them, these import nearly all that a command needs.
_DEAR_MODULES = ("notifier.service.sending", "notifier.ledger.editing", "alembic.command", "email_validator")


def run(arguments, output):
    for stream in (sys.stdout, sys.stderr):
        os.dup2(output.fileno(), stream.fileno())
    cli.main(arguments)


def serve():
    for name in _DEAR_MODULES:
        importlib.import_module(name)
    for line in sys.stdin:
        with tempfile.TemporaryFile("w+", encoding="utf-8") as output:
            # A process of its own, so that no connection or cache outlives the command.
            command = multiprocessing.get_context("fork").Process(target=run, args=(json.loads(line), output))
            command.start()
            command.join()
            output.seek(0)
            print(json.dumps([command.exitcode, output.read()]), flush=True)


if __name__ == "__main__":
    serve()
