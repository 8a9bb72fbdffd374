"""A throwaway installation with an outside ledger, driven through the command line."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing

from notifier import config
from notifier.site import Site


class Installation:
    def __init__(self, folder, relay_port, database="sqlite:///notifier.db", **sections):
        self.folder, self.config = folder, folder / "config.toml"
        self.settings = {
            "newsletter": {
                "name": "The Pack",
                "base_url": "https://example.org/pack",
                "from": "The Pack <pack@example.org>",
                "postal_address": "1 Example Street, Exampleton",
            },
            "database": {"url": database},
            "ledger": {"url": "sqlite:///ledger.db", "query": "select * from cards"},
            "smtp": {"host": "127.0.0.1", "port": relay_port, "security": "none"},
        }
        self.configure(**sections)
        self.sql("create table if not exists cards (id primary key, title, status, summary, url, topic)")
        self.run("init")

    def configure(self, **sections):
        for name, changes in sections.items():
            self.settings.setdefault(name, {}).update(changes)
        lines = [
            line
            for name, section in self.settings.items()
            for line in (f"[{name}]", *(f"{key} = {json.dumps(value)}" for key, value in section.items()))
        ]
        self.config.write_text("\n".join(lines))

    def sql(self, statement, rows=((),)):
        with closing(sqlite3.connect(self.folder / "ledger.db")) as ledger, ledger:
            ledger.executemany(statement, rows) if "?" in statement else ledger.execute(statement)

    def command(self, *arguments):
        return [sys.executable, "-m", "notifier", "--config", str(self.config), *map(str, arguments)]

    def run(self, *arguments):
        done = subprocess.run(self.command(*arguments), capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"notifier {arguments} failed: {done.stderr}")
        return done.stdout

    def site(self):
        return closing(Site(config.load(self.config)))

    def write_list(self, readers, follows=lambda number: ("", "")):
        """`follows` gives a reader's topics and cards."""
        with (self.folder / "list.csv").open("w") as file:
            file.write("email,topics,cards\n")
            file.writelines(f"{address(number)},{','.join(follows(number))}\n" for number in range(readers))
        return self.folder / "list.csv"


def address(number):
    return f"reader{number}@example{number % 50}.org"
