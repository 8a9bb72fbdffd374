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
    """With `since`, the news is a repository's own. Otherwise a few of the cards count as new."""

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
        """The [ledger] section, as `ledger inspect` would propose it. `folder` is the demo's own."""
        given: dict[str, Any] = {"watch": self.watch} if self.watch else {}
        given |= {"hidden": {}} if self.all_public else {}
        then = self._then()
        if self.query or locations.is_database(self.source):
            section = self._database() | given
        elif not (then or git_files.is_remote(self.source)) and (
            self.watch or self.renames or self.id_from != "id"
        ):
            section = given
        else:
            section = self._catalogue(given, folder)
        if then and "git" not in section:
            raise ConfigError("--since needs a repository.", "Give its address, or its top folder.")
        if then:
            copy = git_files.Cache(folder / "history", section["git"], section.get("branch", ""), _PATIENCE)
            self._history = copy, copy.rewind(then)
            section |= {"git": str(copy.folder), "branch": git_files.BRANCH}
        elif "files" in section and not git_files.is_remote(self.source):
            del section["files"]  # they are imported, so that the visitor can change them on the desk
        return section | (
            {"timeout": "10m", "scan_every": "1m"} if "git" in section or "files" in section else {}
        )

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
        if self._history:
            return f"the draft holds what really changed in the last {self.since}."
        return "the draft holds your cards as if they had just shipped. Your ledger is only read."

    def _then(self) -> datetime | None:
        try:
            return datetime.now(UTC) - parse_duration(self.since) if self.since else None
        except (ValueError, OverflowError):
            raise ConfigError(
                f'--since "{self.since}" is not a span of time.', "Write it like 30d."
            ) from None

    def _database(self) -> dict[str, Any]:
        # From here, not from the demo's own folder.
        given = locations.database_url(self.source)
        url = parse_url(given, Path.cwd(), "--ledger").render_as_string(hide_password=False)
        if self.query:
            return {"url": url, "query": self.query}
        for table in query_proposal.likely_tables(url, Path.cwd()):
            return {"url": url, "query": table.query, "hidden": table.hidden}
        raise ConfigError(
            "No table there looks like cards.", "Give --query, with id, title and status columns."
        )

    def _catalogue(self, given: dict[str, Any], folder: Path) -> dict[str, Any]:
        templates = field_templates.from_options(self.renames, self.id_from)
        proposal = catalogue_proposal.propose(
            self.source,
            given | {"fields": templates},
            folder / ("history" if self.since else ".ledger-cache"),
            ask=self._take_the_likeliest,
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
        """A demo mails nobody, so it may guess."""
        self.notes.append(f"{question.text} We are not sure, and took {question.answers[0].description}.")
        return 0

    def _replay(self, site: Site, copy: git_files.Cache, newest: str) -> None:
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
            if not draft.size_and_age(tx, draft.row(tx))[0]:
                raise NotFound(
                    f"No public card is new or has changed status in the last {self.since}.",
                    "Try a longer --since.",
                )
