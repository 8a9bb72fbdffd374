"""Finds what a publisher's own templates would leave out of a digest, of all that an editor has added.

It renders the mail with a marker at the end of each text, and looks for the markers. So a template may
restyle a text in any way, as long as it shows the whole.
"""

import secrets
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from notifier.core.editor_texts import TextKey
from notifier.core.follows import EVERYTHING, Cadence
from notifier.core.text import listing, shorten
from notifier.digests.content import compose
from notifier.digests.content.editions import Edition
from notifier.digests.drafts.draft import Draft
from notifier.mail import images, markdown
from notifier.mail.digest_layout import Block
from notifier.mail.entries import Entry
from notifier.mail.render import Rendered, TemplateError
from notifier.store.transaction import Tx
from notifier.subscribers import directory


class _Markers:
    """Hands out a marker for each thing that the mail must show, and finds those that it lacks."""

    def __init__(self) -> None:
        self._by_name: dict[str, str] = {}
        self._images: dict[str, str] = {}

    def line(self, text: str, name: str) -> str:
        """Returns a line of text with a marker after it. A blank one stays blank."""
        if not text:
            return text
        return f"{text} {self._marker(name)}"

    def markdown(self, text: str, name: str) -> str:
        """Returns a text in Markdown with a marker after it, and notes that its images must show too."""
        if not text:
            return text
        for use in markdown.images_in(text):
            self._images[use.name or ""] = f"an image in {name}"
        return f"{text}\n\n{self._marker(name)}"

    def missing_from(self, mail: Rendered) -> list[str]:
        """Returns the names of the things that one of the mail's bodies lacks."""
        bodies = [f"{mail.subject} {body}".lower() for body in (mail.text, mail.html)]
        lost = []
        for name, marker in self._by_name.items():
            if not all(marker in body for body in bodies):
                lost.append(name)
        if lost:
            return lost
        shown = images.names_in_mail(mail.html)
        return [name for image, name in self._images.items() if image not in shown]

    def _marker(self, name: str) -> str:
        return self._by_name.setdefault(name, secrets.token_hex(6))


def check(tx: Tx, draft: Draft, edition: Edition) -> None:
    """Raises TemplateError if the draft's mail, or a roundup of it alone, would lack an editor's work."""
    folder = tx.settings.newsletter.templates
    if folder is None:
        return
    contents = [compose.digest(tx.site, edition)]
    if not draft.letter and any(cadence != Cadence.EACH for _, cadence, _ in directory.audiences(tx)):
        contents.append(compose.roundup(tx.site, [edition], EVERYTHING, Cadence.WEEKLY))
    for content in filter(None, contents):
        markers = _Markers()
        marked = replace(content, context=_marked(content.context, draft, markers))
        if lost := markers.missing_from(compose.render(tx, marked)):
            raise TemplateError(
                f"The templates for a {content.kind} in {folder} would leave out {listing(lost)}.",
                "Take that out of the draft, or have them show it as ours do: both bodies must.",
            )


def _marked(context: Mapping[str, Any], draft: Draft, markers: _Markers) -> dict[str, Any]:
    """Returns the templates' variables, with a marker after each thing that an editor has added."""
    return {
        **context,
        # An inbox's one line does not count as showing the intro.
        "preheader": "",
        "headline": markers.line(shorten(draft.own_subject, 150), "the subject") or context["headline"],
        "intro": markers.markdown(context["intro"], "the intro"),
        "closing": markers.markdown(context["closing"], "the closing"),
        "sections": [_marked_section(block, draft, markers) for block in context["sections"]],
        "items": tuple(_marked_item(item, draft, markers) for item in context["items"]),
    }


def _marked_section(block: Block, draft: Draft, markers: _Markers) -> Block:
    heading = block.heading
    if any(section.heading == heading for section in draft.sections):
        heading = markers.line(heading, f'the heading "{heading}"')
    return replace(
        block,
        heading=heading,
        text=markers.markdown(block.text, f'the text of the section "{block.heading}"'),
        items=tuple(_marked_item(item, draft, markers) for item in block.items),
    )


def _marked_item(item: Entry, draft: Draft, markers: _Markers) -> Entry:
    marked = item
    if draft.texts.keys() & {TextKey.of_note(item.card_id), TextKey.of_feature(item.card_id)}:
        marked = replace(marked, note=markers.markdown(item.note, f'the note on "{item.title}"'))
    if item.kind == "featured":
        marked = replace(marked, title=markers.line(item.title, f'the featured card "{item.title}"'))
    return marked
