"""Chooses what one reader's digest or roundup says. Previews and real mail both come from here."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from notifier.common.text import fold
from notifier.digests.editions import Edition
from notifier.domain.cards import MOST_NAMED_RESULTS, Change
from notifier.domain.carried import Carried
from notifier.domain.follows import EVERYTHING, Follows
from notifier.mail import layout, markdown
from notifier.mail.entries import Entry, preheader_for, subject_for
from notifier.mail.kinds import Kind
from notifier.mail.render import Rendered
from notifier.site import Site, Tx

_MOST_IN_A_LINK = 80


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
    entries = _matching(edition.entries, follows)
    if not (entries or (edition.letter and follows.gets_letters)):
        return None
    own_subject = edition.own_subject if len(entries) == len(edition.entries) else ""
    web_url = site.links.url(
        f"/archive/{edition.id}" if site.settings.newsletter.archive else _unlisted(site, edition.id)
    )
    intro = edition.intro if follows.gets_letters else ""
    return Content(Kind.DIGEST, _context(site, Kind.DIGEST, entries, follows, own_subject, intro, web_url))


def roundup(site: Site, editions: Sequence[Edition], follows: Follows, cadence: str) -> Content | None:
    """The content of one mail from several digests, or None if nothing in them is for this reader."""
    entries = merge(entry for edition in editions for entry in _matching(edition.entries, follows))
    if not entries:
        return None
    span = f"{editions[0].release}-{editions[-1].release}"
    # The page holds all that was released, so the link says which items this mail had no room for.
    rest = ".".join(str(entry.item_ids[-1]) for entry in _split(site, entries)[1][:_MOST_IN_A_LINK])
    web_url = site.links.url(
        f"/roundup/{span}/{site.keys.sign('roundup', span)}", **({"rest": rest} if rest else {})
    )
    intros = [
        one.intro
        for one in editions
        if one.intro and follows.gets_letters and _matching(one.entries, follows)
    ]
    return Content(
        Kind.ROUNDUP,
        {
            **_context(site, Kind.ROUNDUP, entries, follows, "", "".join(intros[-1:]), web_url),
            "cadence": str(cadence),
        },
    )


def preview(tx: Tx, edition: Edition, follows: Follows = EVERYTHING) -> Rendered | None:
    """Renders a digest as a reader with these follows would get it. Raises TemplateError."""
    content = digest(tx.site, edition, follows)
    return tx.site.templates.render(content.kind, content.context) if content else None


def merge(entries: Iterable[Entry]) -> list[Entry]:
    """One entry per card: its latest text, with every step that its fields took."""
    merged: dict[str, Entry] = {}
    for entry in entries:
        earlier = merged.get(entry.card_id)
        merged[entry.card_id] = _followed_by(earlier, entry) if earlier else entry
    return list(merged.values())


def _unlisted(site: Site, digest_id: int) -> str:
    # With the archive off, only those who were mailed can reach the rest. The link is the same for all.
    return f"/archive/{digest_id}/{site.keys.sign('digest', str(digest_id))}"


def _matching(entries: Sequence[Entry], follows: Follows) -> Sequence[Entry]:
    if follows.everything:
        return entries
    return [entry for entry in entries if follows.matches(entry.card_id, entry.topics)]


def _split(site: Site, entries: Sequence[Entry]) -> tuple[list[Entry], list[Entry]]:
    """Those that a mail shows in full, and the rest."""
    in_full = layout.in_full(entries, site.settings.digest.max_items)
    shown = {entry.card_id for entry in in_full}
    return in_full, [entry for entry in entries if entry.card_id not in shown]


def _context(
    site: Site, kind: Kind, entries: Sequence[Entry], follows: Follows, subject: str, intro: str, web_url: str
) -> dict[str, Any]:
    words, main_field = site.words, site.settings.ledger.watch[0]
    in_full, rest = _split(site, entries)
    groups = layout.in_lines(rest, main_field, words) if rest and site.templates.names_the_rest(kind) else []
    return {
        "headline": subject or subject_for(entries, main_field, words) or site.settings.newsletter.name,
        "preheader": preheader_for(entries, markdown.to_text(intro), words),
        "intro": intro,
        "overview": layout.overview(entries, main_field, words),
        "items": tuple(in_full),
        "more": len(rest),
        "groups": groups,
        "unnamed": len(rest) - sum(len(group.lines) for group in groups),
        "web_url": web_url,
        "follows_everything": follows.everything,
    }


def _followed_by(earlier: Entry, later: Entry) -> Entry:
    changes: dict[str, Change] = {change.field: change for change in earlier.changes}
    for change in later.changes:
        if before := changes.get(change.field):
            # A dismissed step lies between them if the later change starts elsewhere.
            joined = fold(before.path[-1]) == fold(change.path[0])
            change = replace(change, old=before.old, path=(*before.path, *change.path[joined:]))
        changes[change.field] = change
    notes = dict.fromkeys(filter(None, [earlier.note, later.note]))
    joined_up = replace(later, kind=earlier.kind, changes=tuple(changes.values()), note="\n\n".join(notes))
    # A result that was new and then checked is told once, as it stands.
    results = list({one.result.identity: one for one in (*earlier.results, *later.results)}.values())
    unnamed = earlier.more_results + later.more_results + len(results[MOST_NAMED_RESULTS:])
    joined_up = replace(joined_up, results=tuple(results[:MOST_NAMED_RESULTS]), more_results=unnamed)
    return replace(
        joined_up, item_ids=earlier.item_ids + later.item_ids, notices=earlier.notices + later.notices
    )
