"""Chooses what one reader's digest or roundup says. Previews and real mail both come from here."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, time
from functools import cached_property, partial
from typing import Any, NamedTuple

from notifier.core.card_facts import importance
from notifier.core.carried_items import Carried
from notifier.core.follows import EVERYTHING, Follows
from notifier.core.sections import NO_SECTION, Section, sections_for
from notifier.digests import stored_images
from notifier.digests.content.editions import Edition
from notifier.digests.content.merging import merge  # the page of a roundup merges alike
from notifier.mail import briefs, digest_layout, markdown
from notifier.mail.briefs import Brief
from notifier.mail.digest_layout import Block
from notifier.mail.entries import SUBJECT_LENGTH, Entry, preheader_for, subject_for
from notifier.mail.mail_kinds import Kind
from notifier.mail.render import Rendered
from notifier.site import Site
from notifier.store.transaction import Tx

_MOST_IN_A_LINK = 80
# The subject of a roundup begins with words such as "Weekly roundup: ".
_AFTER_A_PREFIX = SUBJECT_LENGTH - 16


@dataclass(frozen=True)
class Content:
    """All that a mail's templates are given."""

    kind: Kind
    context: dict[str, Any]

    @cached_property
    def key(self) -> bytes:
        """A hash that is equal for contents that give the same mail."""
        return hashlib.sha256(repr((str(self.kind), self.context)).encode(errors="replace")).digest()

    @cached_property
    def carried(self) -> Carried | None:
        """The items and corrections in the mail, or None if it has no items."""
        entries: Sequence[Entry] = self.context.get("items", ())
        named = [line.item for group in self.context.get("groups", ()) for line in group.lines]
        items = tuple(item_id for entry in (*entries, *named) for item_id in entry.item_ids)
        if not items:
            return None
        notices = tuple(notice.id for entry in entries for notice in entry.notices)
        return Carried(items, notices)


class DigestLink(NamedTuple):
    """A digest that a mail only points to."""

    subject: str
    url: str


class Masthead(NamedTuple):
    """What heads a digest's mail.

    A roundup of several has no number, and `url` is blank without an archive.
    """

    number: int | None
    date: datetime
    url: str


def digest(site: Site, edition: Edition, follows: Follows = EVERYTHING) -> Content | None:
    """Returns a digest's content for a reader with these follows, or None if nothing in it is for them."""
    items = edition.briefs_for(follows)
    if not (items or _is_a_letter_for(edition, follows)):
        return None
    # The editor's subject may speak of an item that this reader does not get.
    gets_every_item = len(items) == len(edition.briefs)
    subject = edition.own_subject if gets_every_item else ""
    context = _context(site, edition, items, follows, subject=subject)
    web_url = page_url(site, edition.id)
    masthead = _masthead(site, edition, number=edition.number, url=web_url)
    if edition.is_a_sample:
        masthead = masthead._replace(url="")
    return Content(Kind.DIGEST, context | {"web_url": web_url, "masthead": masthead})


def roundup(site: Site, editions: Sequence[Edition], follows: Follows, cadence: str) -> Content | None:
    """Returns the content of one mail from several digests, or None if nothing in them is for this reader.

    If only one has anything for them, the mail is that digest.
    """
    theirs = [edition for edition in editions if edition.briefs_for(follows)]
    if not theirs:
        return None
    items = merge(one for edition in theirs for one in edition.briefs_for(follows))
    only = None
    if len(theirs) == 1:
        only = digest(site, theirs[0], follows)
    context = only.context if only else _gathered(site, theirs, items, follows)
    web_url = _roundup_url(site, editions, items, shown=context["items"])
    if not only:
        context["masthead"] = _masthead(site, theirs[-1], number=None, url=web_url)
    return Content(Kind.ROUNDUP, context | {"web_url": web_url, "cadence": str(cadence), "several": not only})


def render(tx: Tx, content: Content) -> Rendered:
    """Renders a mail with its images. Raises TemplateError."""
    return tx.site.templates.render(content.kind, content.context, partial(stored_images.find, tx))


def preview(tx: Tx, edition: Edition, follows: Follows = EVERYTHING) -> Rendered | None:
    """Renders a digest as a reader with these follows would get it, or returns None if they would not.

    Raises TemplateError.
    """
    content = digest(tx.site, edition, follows)
    if content is None:
        return None
    return render(tx, content)


def page_url(site: Site, digest_id: int) -> str:
    """Returns the address of a digest's page, which is the same for all readers."""
    if site.settings.newsletter.archive:
        return site.links.url(f"/archive/{digest_id}")
    # With the archive off, only those who were mailed can reach it.
    return site.links.url(f"/archive/{digest_id}/{site.keys.sign('digest', str(digest_id))}")


def _masthead(site: Site, edition: Edition, *, number: int | None, url: str) -> Masthead:
    if not site.settings.newsletter.archive:
        url = ""
    return Masthead(number=number, date=_day_of(site, edition), url=url)


def _day_of(site: Site, edition: Edition) -> datetime:
    """Returns the start of the edition's day.

    With the moment itself, a draft's test mail would never be the same mail twice, and so would never go.
    """
    zone = site.settings.newsletter.timezone
    return datetime.combine(edition.date.astimezone(zone), time.min, zone)


def _is_a_letter_for(edition: Edition, follows: Follows) -> bool:
    if not edition.letter or edition.empty:
        return False
    return follows.gets_letter_to(edition.topics)


def _roundup_url(
    site: Site, editions: Sequence[Edition], items: Sequence[Brief], *, shown: Sequence[Entry]
) -> str:
    """Returns the address of a roundup's page.

    The page holds all that was released, so the link says which items this mail had no room for.
    """
    span = f"{editions[0].release}-{editions[-1].release}"
    route = f"/roundup/{span}/{site.keys.sign('roundup', span)}"
    in_full = {entry.card_id for entry in shown}
    others = [one for one in items if one.card_id not in in_full]
    rest = [item_id for one in others[:_MOST_IN_A_LINK] for item_id in one.entry().item_ids[-1:]]
    if not rest:
        return site.links.url(route)
    return site.links.url(route, rest=".".join(map(str, rest)))


def _gathered(
    site: Site, editions: Sequence[Edition], items: Sequence[Brief], follows: Follows
) -> dict[str, Any]:
    """Returns a roundup's variables.

    It has the text of the latest digest with any, and links to the others'.
    """
    written = [edition for edition in editions if _body_for(edition, follows)]
    candidates = written or editions
    lead = replace(candidates[-1], closing=editions[-1].closing)
    placed = _in_order(items, lead.briefs_for(follows), main_field=site.settings.ledger.watch[0])
    placed = _within_image_limit(site, placed, [*_body_for(lead, follows), lead.closing])
    earlier = [
        DigestLink(subject=edition.subject, url=page_url(site, edition.id))
        for edition in editions
        if _has_more_text(edition, lead, follows)
    ]
    return _context(site, lead, placed, follows, subject="", length=_AFTER_A_PREFIX) | {"earlier": earlier}


def _in_order(items: Sequence[Brief], of_the_lead: Sequence[Brief], *, main_field: str) -> list[Brief]:
    """Returns those that the lead digest has in sections, as it has them, and then the rest by importance."""
    by_id = {one.card_id: one for one in items}
    in_sections = []
    for in_the_lead in of_the_lead:
        if in_the_lead.section_id:
            item = by_id.pop(in_the_lead.card_id)
            in_sections.append(item._replace(section_id=in_the_lead.section_id))
    rest = sorted(by_id.values(), key=lambda one: importance(one.kind, one.move[0], main_field))
    return in_sections + [one._replace(section_id=NO_SECTION) for one in rest]


def _has_more_text(edition: Edition, lead: Edition, follows: Follows) -> bool:
    """Returns whether an editor wrote something for this reader that a roundup led by `lead` lacks."""
    if edition.own_subject or edition.closing not in ("", lead.closing):
        return True
    if edition.id == lead.id:
        return False
    return bool(_body_for(edition, follows))


def _body_for(edition: Edition, follows: Follows) -> list[str]:
    """Returns the intro, the headings and the sections' texts that a reader gets of a digest."""
    texts = [_intro_for(edition, follows)]
    for section in _sections_for(edition, edition.briefs_for(follows), follows):
        texts += section.texts.values()
    return [text for text in texts if text]


def _intro_for(edition: Edition, follows: Follows) -> str:
    return edition.intro if follows.gets_letters else ""


def _sections_for(edition: Edition, items: Sequence[Brief], follows: Follows) -> list[Section]:
    if not edition.sections:
        return []
    return sections_for(edition.sections, {one.section_id for one in items}, gets_intro=follows.gets_letters)


def _within_image_limit(site: Site, items: list[Brief], texts: Sequence[str]) -> list[Brief]:
    """Returns the items with links for the images in their notes, if the mail would have too many."""
    notes = [one.entry().note for one in items if one.has_words]
    if stored_images.excess([*texts, *notes]) is None:
        return items

    def with_links(brief: Brief) -> Entry:
        entry = brief.entry()
        note = markdown.with_images_as_links(entry.note, lambda name: site.links.url(f"/images/{name}"))
        return replace(entry, note=note)

    return [one._replace(make=with_links, source=one) for one in items]


def _context(
    site: Site,
    edition: Edition,
    items: Sequence[Brief],
    follows: Follows,
    *,
    subject: str,
    length: int = SUBJECT_LENGTH,
) -> dict[str, Any]:
    """Returns the templates' variables. A blank `subject` is made from the items, within `length`."""
    words, main_field = site.words, site.settings.ledger.watch[0]
    most = site.settings.digest.max_items
    intro = _intro_for(edition, follows)
    sections = _sections_for(edition, items, follows)
    blocks = digest_layout.blocks(items, sections, most=most, main_field=main_field, words=words)
    in_full, groups = digest_layout.flattened(blocks, most=most, words=words)
    first = briefs.entries(items[:4])
    if not subject:
        subject = subject_for(next(iter(first), None), len(items), main_field, words, length)
    more = len(items) - len(in_full)
    return {
        "headline": subject or site.settings.newsletter.name,
        "preheader": preheader_for(first, len(items), markdown.to_text(intro), words),
        "intro": intro,
        "sections": blocks,
        "closing": edition.closing,
        "earlier": [],
        "overview": digest_layout.overview(items, main_field, words),
        "items": in_full,
        "more": more,
        "groups": groups,
        "unnamed": more - sum(len(group.lines) for group in groups),
        "lacks_results": _lacks_results(blocks),
        "follows_everything": follows.everything,
    }


def _lacks_results(blocks: Sequence[Block]) -> bool:
    """Returns whether an item in the tables has more results than it has rows."""
    rows = digest_layout.rows_of(blocks)
    items = {row.item.card_id: row.item for row in rows}.values()
    return len(rows) < sum(len(item.results) + item.more_results for item in items)
