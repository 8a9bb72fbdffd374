"""Writes a first configuration, and points it at a ledger."""

import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from notifier import config
from notifier.cards import sources
from notifier.cards.scan.ledger_inspection import InspectedCard
from notifier.config import Settings, config_loading, ledger_section
from notifier.config.relay_hosts import provider_at
from notifier.config.setting_types import is_loopback
from notifier.core.card_facts import Change, News, excerpt
from notifier.core.errors import ConfigError
from notifier.core.language.words import ENGLISH
from notifier.core.links import Links
from notifier.delivery.providers import PROVIDERS
from notifier.mail.entries import Entry
from notifier.mail.render import Templates

Sections = dict[str, dict[str, Any]]

# Enough to try things out on this machine, where mail can reach no further than a local relay.
TRIAL = {"name": "My newsletter", "base_url": "http://127.0.0.1:8000", "from": "newsletter@example.org"}


def complete(given: Mapping[str, Mapping[str, Any]], provider: str, region: str) -> Sections:
    """Returns what was given, over the defaults that follow from it. Blank answers are left out."""
    sections = {name: _without_blanks(keys) for name, keys in given.items()}
    sections["newsletter"] = TRIAL | sections["newsletter"]
    sections["smtp"] = _complete_smtp(sections["smtp"], provider, region)
    return _without_blanks(sections)


def _without_blanks(values: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value}


def _complete_smtp(given: dict[str, Any], provider: str, region: str) -> dict[str, Any]:
    """Returns the [smtp] section: the given keys, over what is usual for that provider, host and port."""
    if provider == "none":
        provider = provider_at(given.get("host", ""))
    known = PROVIDERS[provider]
    usual = {"provider": provider, "host": known.host(region), "username": known.username}
    smtp: dict[str, Any] = {key: value for key, value in usual.items() if value not in ("", "none")}
    smtp.update(known.limits)
    smtp.update(given)
    if is_loopback(smtp["host"]):
        return {"host": smtp["host"], "port": 25, "security": "none"} | smtp
    if smtp.get("port") == 465:
        smtp.setdefault("security", "tls")
    return smtp


def write(path: Path, sections: Sections) -> None:
    """Writes a new configuration that only its owner can read.

    Raises ConfigError, and writes nothing, if it is invalid.
    """
    sections = _with_own_database(path, sections)
    config.from_mapping(sections, path.parent, "Nothing was written")
    lines = ["# config.example.toml, which comes with Pack Notifier, explains every key."]
    for name, keys in sections.items():
        lines += ["", f"[{name}]"]
        for key, value in keys.items():
            lines.append(f"{key} = {json.dumps(value, ensure_ascii=False)}")
    path.parent.mkdir(parents=True, exist_ok=True)
    # It may come to hold passwords.
    descriptor = os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600)
    with os.fdopen(descriptor, "w", encoding="utf-8") as file:
        file.write("\n".join(lines) + "\n")


def _with_own_database(path: Path, sections: Sections) -> Sections:
    """Gives a second newsletter in a folder its own database.

    With the default one, it would mail the first newsletter's readers.
    """
    if "database" in sections:
        return sections
    others = [
        file for file in path.parent.glob("*.toml") if "[newsletter]" in file.read_text("utf-8", "replace")
    ]
    if not others:
        return sections
    return sections | {"database": {"url": f"sqlite:///{path.name}.db"}}


def next_steps(settings: Settings) -> Iterator[str]:
    """Yields what a new installation still needs, in order."""
    smtp = settings.smtp
    provider = PROVIDERS[smtp.provider]
    if smtp.provider != "none" and not smtp.username:
        yield "Put the relay's user name into smtp.username."
    if smtp.provider != "none" or smtp.username:
        yield provider.sign_in_advice
    if provider.copies_advice:
        yield provider.copies_advice
    if sources.of(settings).editable:
        yield (
            "Find your cards: `notifier ledger inspect SOURCE --write`, for a repository, folder, URL or "
            "database."
        )
    else:
        yield "Take the silent baseline: `notifier scan`."
    yield "Make your account: `notifier editors add you@example.org --admin`."
    yield f"Run `notifier serve`, and open {settings.newsletter.base_url}/desk/"
    yield "Before real mail goes out, run `notifier doctor`."


def cache_for(path: Path) -> Path:
    """Returns where the installation with this configuration keeps repositories.

    Raises ConfigError if the configuration does not exist.
    """
    if not path.exists():
        raise ConfigError(f"There is no {path} to write to.", "Run `notifier init` first.")
    return config_loading.load_ledger(path).caches(path.absolute().parent)


def point_at_ledger(path: Path, section: Mapping[str, Any]) -> str:
    """Writes the section into the configuration, and returns what to tell the person. Raises ConfigError."""
    before = config_loading.load_ledger(path)
    ledger_section.set_ledger(path, section)
    not_replaced = before.model_fields_set - section.keys()
    kept = [f"ledger.{key}" for key in ("watch", "hidden") if key in not_replaced]
    note = ""
    if kept:
        note = f" Your own {' and '.join(kept)} stayed: `notifier ledger check` shows the result."
    return (
        f"Wrote it to {path}.{note} Next, run `notifier scan`. If this installation has had other cards, run "
        "`notifier baseline` instead, or all of these will be news."
    )


def sample_item(card: InspectedCard) -> str:
    """Returns the card as a mail would announce it, in plain text."""
    settings = config.from_mapping({"newsletter": TRIAL, "smtp": {"host": "localhost"}}, Path())
    changes = tuple(
        Change(field=name, label=name, old=None, new=value, path=(value,))
        for name, value in card.values.items()
        if value
    )
    news = News(
        card_id=card.id, kind="created", title=card.title, changes=changes, summary=excerpt(card.summary)
    )
    templates = Templates(settings, Links(settings.newsletter.base_url))
    link = card.url or "(a link to its page on your newsletter's site)"
    return templates.item_as_text(Entry.of(news, link, ENGLISH))
