"""Chooses what one reader's digest or roundup says. Previews and real mail both come from here."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from notifier.core.card_facts import MOST_NAMED_RESULTS, Change
from notifier.core.carried_items import Carried
from notifier.core.follows import EVERYTHING, Follows
from notifier.core.text import fold
from notifier.digests.content.editions import Edition
from notifier.mail import briefs, digest_layout, markdown
from notifier.mail.briefs import Brief
from notifier.mail.entries import Entry, preheader_for, subject_for
from notifier.mail.mail_kinds import Kind
from notifier.mail.render import Rendered
from notifier.site import Site
from notifier.store.transaction import Tx

_MOST_IN_A_LINK = 80
# Of a card that went back and forth, a roundup shows only so many of the last steps and notes.
_MOST_STEPS = 4


@dataclass(frozen=True)
class Content:
    """All that a mail's templates are given."""

    kind: Kind
    context: dict[str, Any]

    @cached_property
    def key(self) -> bytes:
        """Equal for contents that give the same mail."""
        return hashlib.sha256(repr((str(self.kind), self.context)).encode(errors="replace")).digest()

    @cached_property
    def carried(self) -> Carried | None:
        """The items and corrections in the mail, if it has any."""
        entries: Sequence[Entry] = self.context.get("items", ())
        named = [line.item for group in self.context.get("groups", ()) for line in group.lines]
        items = tuple(item_id for entry in (*entries, *named) for item_id in entry.item_ids)
        notices = tuple(notice.id for entry in entries for notice in entry.notices)
        return Carried(items, notices) if items else None


def digest(site: Site, edition: Edition, follows: Follows = EVERYTHING) -> Content | None:
    """The content of a digest for a reader with these follows, or None if nothing in it is for them."""
    entries = _matching(edition.briefs, follows)
    if not (entries or (edition.letter and follows.gets_letters)):
        return None
    own_subject = edition.own_subject if len(entries) == len(edition.briefs) else ""
    web_url = site.links.url(
        f"/archive/{edition.id}" if site.settings.newsletter.archive else _unlisted(site, edition.id)
    )
    intro = edition.intro if follows.gets_letters else ""
    return Content(Kind.DIGEST, _context(site, entries, follows, own_subject, intro, web_url))


def roundup(site: Site, editions: Sequence[Edition], follows: Follows, cadence: str) -> Content | None:
    """The content of one mail from several digests, or None if nothing in them is for this reader."""
    entries = merge(one for edition in editions for one in _matching(edition.briefs, follows))
    if not entries:
        return None
    span = f"{editions[0].release}-{editions[-1].release}"
    # The page holds all that was released, so the link says which items this mail had no room for.
    _, others = digest_layout.split(entries, site.settings.digest.max_items)
    rest = ".".join(str(one.entry().item_ids[-1]) for one in others[:_MOST_IN_A_LINK])
    web_url = site.links.url(
        f"/roundup/{span}/{site.keys.sign('roundup', span)}", **({"rest": rest} if rest else {})
    )
    intros = [
        one.intro for one in editions if one.intro and follows.gets_letters and _matching(one.briefs, follows)
    ]
    return Content(
        Kind.ROUNDUP,
        {
            **_context(site, entries, follows, "", "".join(intros[-1:]), web_url),
            "cadence": str(cadence),
        },
    )


def preview(tx: Tx, edition: Edition, follows: Follows = EVERYTHING) -> Rendered | None:
    """Renders a digest as a reader with these follows would get it. Raises TemplateError."""
    content = digest(tx.site, edition, follows)
    return tx.site.templates.render(content.kind, content.context) if content else None


def merge(items: Iterable[Brief]) -> list[Brief]:
    """One for each card: its latest text, with the steps that its fields took."""
    first: dict[str, Brief] = {}
    later: defaultdict[str, list[Brief]] = defaultdict(list)
    for one in items:
        if first.setdefault(one.card_id, one) is not one:
            later[one.card_id].append(one)
    for card_id, its in later.items():
        entry = _joined(every := [first[card_id], *its])
        first[card_id] = briefs.of(entry, _joined, every, corrected=bool(entry.notices))
    return list(first.values())


def _unlisted(site: Site, digest_id: int) -> str:
    # With the archive off, only those who were mailed can reach the rest. The link is the same for all.
    return f"/archive/{digest_id}/{site.keys.sign('digest', str(digest_id))}"


def _matching(items: Sequence[Brief], follows: Follows) -> Sequence[Brief]:
    return items if follows.everything else [one for one in items if follows.matches(one.card_id, one.topics)]


def _context(
    site: Site, entries: Sequence[Brief], follows: Follows, subject: str, intro: str, web_url: str
) -> dict[str, Any]:
    words, main_field = site.words, site.settings.ledger.watch[0]
    in_full, rest = digest_layout.split(entries, site.settings.digest.max_items)
    first = briefs.entries(entries[:4])
    groups = digest_layout.in_lines(rest, main_field, words)
    return {
        "headline": subject
        or subject_for(next(iter(first), None), len(entries), main_field, words)
        or site.settings.newsletter.name,
        "preheader": preheader_for(first, len(entries), markdown.to_text(intro), words),
        "intro": intro,
        "overview": digest_layout.overview(entries, main_field, words),
        "items": tuple(briefs.entries(in_full)),
        "more": len(rest),
        "groups": groups,
        "unnamed": len(rest) - sum(len(group.lines) for group in groups),
        "web_url": web_url,
        "follows_everything": follows.everything,
    }


def _joined(items: Sequence[Brief]) -> Entry:
    entries = briefs.entries(items)
    steps: dict[str, list[str]] = {}
    changes: dict[str, Change] = {}
    for change in (change for entry in entries for change in entry.changes):
        path = steps.setdefault(change.field, [])
        # A dismissed step lies between two changes if the later starts elsewhere.
        path += change.path[bool(path) and fold(path[-1]) == fold(change.path[0]) :]
        changes[change.field] = replace(change, old=changes.get(change.field, change).old)
    few = {
        name: path if len(path) <= _MOST_STEPS + 2 else [path[0], "…", *path[-_MOST_STEPS:]]
        for name, path in steps.items()
    }
    notes = list(dict.fromkeys(filter(None, (entry.note for entry in entries))))
    # A result that was new and then checked is told once, as it stands.
    results = {
        (one.result.identity, one.result.score, one.result.date): one
        for entry in entries
        for one in entry.results
    }
    return replace(
        entries[-1],
        kind=entries[0].kind,
        changes=tuple(replace(change, path=tuple(few[name])) for name, change in changes.items()),
        note="\n\n".join(notes[-_MOST_STEPS:]),
        results=tuple(results.values())[:MOST_NAMED_RESULTS],
        more_results=sum(entry.more_results for entry in entries) + max(0, len(results) - MOST_NAMED_RESULTS),
        item_ids=tuple(one for entry in entries for one in entry.item_ids),
        notices=tuple(one for entry in entries for one in entry.notices),
    )
