"""A visitor's own cards in the demo. Their source is only read."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from notifier.cards import card_lookup, sources
from notifier.cards.builtin import card_editing, card_import
from notifier.cards.mapping import field_templates
from notifier.cards.proposal import catalogue_proposal, query_proposal
from notifier.cards.proposal.questions import Question
from notifier.cards.scan import scanning
from notifier.cards.sources import git_files, locations
from notifier.core.errors import ConfigError, NotFound, NotifierError
from notifier.core.text import count
from notifier.core.times import parse_duration
from notifier.digests.drafts import draft
from notifier.ops.demo.sample_cards import ACTOR
from notifier.site import Site
from notifier.store.engine import parse_url
from notifier.store.write_access import writing

_PATIENCE = timedelta(minutes=20)


@dataclass
class OwnCards:
    """The cards of a visitor's source.

    With `since`, the news is a repository's own. Otherwise a few of the cards count as new.
    """

    disclaimer = "a demo"

    source: str
    query: str = ""
    watch: list[str] = field(default_factory=list)
    id_from: str = "id"
    renames: dict[str, str] = field(default_factory=dict)
    since: str = ""
    all_public: bool = False
    # What to tell the visitor about how their cards were read.
    notes: list[str] = field(default_factory=list)
    # Our copy of the repository, which stands where it was then, and its newest commit.
    _history: tuple[git_files.Cache, str] | None = None

    def ledger(self, folder: Path) -> dict[str, Any]:
        """Returns the [ledger] section, as `ledger inspect` would propose it. `folder` is the demo's own."""
        then = self._then()
        section = self._proposed(folder)
        if then:
            section |= self._rewound(section, then, folder)
        elif "files" in section and not git_files.is_remote(self.source):
            del section["files"]  # they are imported, so that the visitor can change them on the desk
        if "git" in section or "files" in section:
            section |= {"timeout": "10m", "scan_every": "1m"}
        return section

    def fill(self, site: Site) -> None:
        """Reads the cards, and sees to it that a draft is waiting."""
        if sources.of(site.settings).editable:
            ledger = site.settings.ledger
            batch = card_import.read_cards([self.source], ledger, id_from=self.id_from, renames=self.renames)
            card_editing.import_cards(site, ACTOR, batch.cards)
        if self._history:
            self._replay(site, *self._history)
            return
        scanning.scan(site)
        with writing(site, ACTOR) as tx:
            shown = card_lookup.showcase(tx, site.settings.digest.max_items)
            if not shown:
                raise NotFound(
                    "None of those cards is public.", "Name the column that holds their status with --watch."
                )
            for card in shown:
                card.settle(None, tx.now)

    def make_news(self, site: Site) -> str:
        """Returns what the draft's news is. It changes nothing, since `fill` has made the news."""
        if self._history:
            return f"the draft holds what really changed in the last {self.since}."
        return "the draft holds your cards as if they had just shipped. Your ledger is only read."

    def _then(self) -> datetime | None:
        """Returns the moment that `since` goes back to, or None without it. Raises ConfigError."""
        if not self.since:
            return None
        try:
            return datetime.now(UTC) - parse_duration(self.since)
        except (ValueError, OverflowError):
            raise ConfigError(
                f'--since "{self.since}" is not a span of time.', "Write it like 30d."
            ) from None

    def _proposed(self, folder: Path) -> dict[str, Any]:
        """Returns the [ledger] section for a database, for files read as told, or for a catalogue."""
        given: dict[str, Any] = {}
        if self.watch:
            given["watch"] = self.watch
        if self.all_public:
            given["hidden"] = {}
        if self.query or locations.is_database(self.source):
            return self._database() | given
        if self._is_imported_as_told():
            return given
        return self._catalogue(given, folder)

    def _is_imported_as_told(self) -> bool:
        """Returns whether the source is local files, and the visitor has said how to read them."""
        if self.since or git_files.is_remote(self.source):
            return False
        return bool(self.watch or self.renames) or self.id_from != "id"

    def _rewound(self, section: dict[str, Any], then: datetime, folder: Path) -> dict[str, Any]:
        """Copies the repository as it was then, and returns the keys that point the ledger at the copy."""
        if "git" not in section:
            raise ConfigError("--since needs a repository.", "Give its address, or its top folder.")
        copy = git_files.Cache(folder / "history", section["git"], section.get("branch", ""), _PATIENCE)
        newest = copy.rewind(then)
        self._history = copy, newest
        return {"git": str(copy.folder), "branch": git_files.BRANCH}

    def _database(self) -> dict[str, Any]:
        """Returns the keys for the visitor's query, or else for the likeliest table. Raises ConfigError."""
        # A relative path starts at the current folder, not at the demo's own.
        given = locations.database_url(self.source)
        url = parse_url(given, Path.cwd(), "--ledger").render_as_string(hide_password=False)
        if self.query:
            return {"url": url, "query": self.query}
        tables = query_proposal.likely_tables(url, Path.cwd())
        if not tables:
            raise ConfigError(
                "No table there looks like cards.", "Give --query, with id, title and status columns."
            )
        return {"url": url, "query": tables[0].query, "hidden": tables[0].hidden}

    def _catalogue(self, given: dict[str, Any], folder: Path) -> dict[str, Any]:
        """Returns the section that is proposed for files or a repository, and notes how they were read."""
        templates = field_templates.from_options(self.renames, self.id_from)
        cache_name = "history" if self.since else ".ledger-cache"
        proposal = catalogue_proposal.propose(
            self.source, given | {"fields": templates}, folder / cache_name, ask=self._take_the_likeliest
        )
        found = proposal.found
        self.notes += [
            f"Found {count(found.rows, 'card')}, {found.public:,} of them public.",
            *proposal.unsure,
        ]
        if found.census.hides_by_status:
            self.notes.append("Drafts are hidden. If they are public in this catalogue, add --all-public.")
        self.notes.append("`notifier ledger inspect` shows how they are read.\n")
        return proposal.ledger

    def _take_the_likeliest(self, question: Question) -> int:
        """Returns the position of the first answer, and notes that. A demo mails nobody, so it may guess."""
        self.notes.append(f"{question.text} We are not sure, and took {question.answers[0].description}.")
        return 0

    def _replay(self, site: Site, copy: git_files.Cache, newest: str) -> None:
        """Scans the repository as it was and then as it is, so that what lies between becomes news."""
        try:
            scanning.scan(site)
        except NotifierError as error:
            raise NotFound(
                f"{self.since} ago the cards were not there, or not as they are now: {error.cause}",
                "Try a shorter --since.",
            ) from None
        copy.move_to(newest)
        scanning.scan_on_request(site, ACTOR, accept=True)
        with site.read() as tx:
            items, _ = draft.size_and_age(tx, draft.row(tx))
        if not items:
            raise NotFound(
                f"No public card is new or has changed status in the last {self.since}.",
                "Try a longer --since.",
            )
