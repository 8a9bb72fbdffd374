"""`Newsletter.digests`: reading, trying and approving a digest, and steering it afterwards."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime

from notifier.core.editor_texts import TextKey, keyed
from notifier.core.errors import InvalidInput
from notifier.core.follows import Follows
from notifier.core.states import DigestState
from notifier.core.text_edits import Edit
from notifier.core.times import parse_moment
from notifier.digests import digest_summaries, lifecycle, rhythm
from notifier.digests.content import approved_texts
from notifier.digests.digest_summaries import DigestSummary, ItemSummary
from notifier.digests.drafts import draft as drafts
from notifier.digests.releases import corrections, digest_actions
from notifier.digests.review import approval, test_sends
from notifier.newsletter.groups.method_group import MethodGroup, names
from notifier.newsletter.groups.single_mail import SingleMail, send_single_mail
from notifier.newsletter.own_errors import own_errors, with_own_errors
from notifier.store.transaction import Tx


@dataclass(frozen=True)
class MailPreview:
    """A digest as a reader would get it, with links that belong to nobody. `eml` is the whole mail."""

    subject: str
    text: str
    html: str
    eml: bytes


@with_own_errors
class DigestGroup(MethodGroup):
    """The drafts and all later digests. `most_items` limits the items that a result lists."""

    def draft(self, *, most_items: int | None = None) -> DigestSummary:
        """Returns the collecting draft as it is now, which may be empty."""
        with self._reading() as tx:
            return digest_summaries.of_draft(drafts.load(tx), most_items)

    def get(self, digest_id: int, *, most_items: int | None = None) -> DigestSummary:
        """Returns any draft, or a digest as it was approved with its mail's progress. Raises NotFound."""
        with self._reading() as tx:
            return digest_summaries.of_digest(tx, lifecycle.require(tx, digest_id), most_items)

    def page(
        self, *, before: int | None = None, limit: int = 20, most_items: int | None = None
    ) -> list[DigestSummary]:
        """Returns the digests with ids below `before`, newest first.

        An empty collecting draft is left out.
        """
        with self._reading() as tx:
            return digest_summaries.recent(tx, limit, before, most_items)

    def stream(self, digest_id: int | None = None) -> tuple[DigestSummary, Iterator[ItemSummary]]:
        """Returns a digest, or else the draft, and its items one at a time, since they may be too many."""
        with self._reading() as tx:
            if digest_id is None or lifecycle.require(tx, digest_id).state is DigestState.DRAFT:
                draft = drafts.load(tx, digest_id)
                return digest_summaries.of_draft(draft, 0), digest_summaries.items_of_draft(draft)
        return self.get(digest_id, most_items=0), self._frozen_items(digest_id)

    def preview(
        self,
        digest_id: int | None = None,
        *,
        topics: Iterable[str] = (),
        cards: Iterable[str] = (),
        sample: bool = False,
    ) -> MailPreview:
        """Renders a digest, or else the draft, for a reader who follows these topics and cards.

        With `sample`, real cards stand in for an empty draft. Raises NotFound if that reader gets no mail.
        """
        from notifier.delivery.sending.message_builder import preview_bytes

        follows = Follows.of(names(topics), names(cards))
        with self._reading() as tx:
            edition = test_sends.choose(tx, digest_id, sample=sample)
            mail = test_sends.render(tx, edition, follows)
        shown = mail.for_nobody()
        eml = preview_bytes(self._site, mail)
        return MailPreview(subject=mail.subject, text=shown.text, html=shown.html, eml=eml)

    def send_test(
        self,
        to: str | None = None,
        digest_id: int | None = None,
        *,
        topics: Iterable[str] = (),
        cards: Iterable[str] = (),
        sample: bool = False,
    ) -> SingleMail:
        """Mails what `preview` shows at once, marked as a test. With one editor, `to` may be left out."""
        follows = Follows.of(names(topics), names(cards))

        def queue(tx: Tx) -> int:
            edition = test_sends.choose(tx, digest_id, sample=sample)
            recipient = to or test_sends.only_editor(tx)
            return test_sends.send(tx, recipient, edition, follows)

        return send_single_mail(self._site, self._actor, name="test mail", queue=queue)

    def approve(self, fingerprint: str, *, at: datetime | str | None = None, draft: int | None = None) -> int:
        """Freezes the collecting draft, or the one with the id `draft`, and returns the digest's id.

        It is due `at` that time, or now. A time without an offset is in the newsletter's zone, and "next" is
        `next_slot`. Raises Conflict if the draft no longer has this fingerprint, is empty, or was approved.
        """
        due = None
        if at is not None:
            due = self.moment(at)
        with self._writing() as tx:
            return approval.approve(tx, fingerprint, due, draft).id

    def next_slot(self) -> datetime | None:
        """Returns the first slot of `digest.schedule` for which nothing is approved, or None without one."""
        with self._reading() as tx:
            return rhythm.next_free_slot(tx)

    def moment(self, at: datetime | str) -> datetime:
        """Returns the time that `approve` would take `at` for. Raises InvalidInput."""
        if at != "next":
            return parse_moment(str(at), self._site.settings.newsletter.timezone)
        if slot := self.next_slot():
            return slot
        raise InvalidInput(
            "There is no next slot without a schedule.", "Give a time, or set digest.schedule.", "at"
        )

    def act(self, action: str, digest_id: int | None = None) -> int:
        """Does one of the `actions` that a digest lists, but for approving, and returns the digest's id.

        The id may be left out if only one digest allows the action. Raises Conflict if its state does not.
        """
        with self._writing() as tx:
            return digest_actions.perform(tx, action, digest_id).id

    def correct(
        self,
        digest_id: int,
        card_id: str,
        note: str,
        *,
        withdraw: bool = False,
        mail: bool = False,
        answer: str | None = None,
    ) -> int:
        """Adds a dated note to a released item, or withdraws it, and returns the correction's id.

        `mail` tells those who got the item. A note that names a hidden card raises Conflict once, and the
        same call again confirms it. A form confirms with that error's `question` as its `answer` instead.
        """
        with self._writing() as tx:
            correction = corrections.correct(
                tx, digest_id, card_id, note, withdraw=withdraw, mail=mail, answer=answer
            )
            return correction.id

    def mail_correction(self, digest_id: int, correction_id: int) -> None:
        """Mails an earlier correction to those who got its item without it. It is safe to repeat."""
        with self._writing() as tx:
            corrections.mail_note(tx, digest_id, correction_id)

    def edit_page(
        self,
        digest_id: int,
        *,
        subject: str | None = None,
        intro: str | None = None,
        closing: str | None = None,
        sections: Mapping[int, str] | None = None,
        headings: Mapping[int, str] | None = None,
        notes: Mapping[str, str] | None = None,
    ) -> None:
        """Changes a released digest's text on the web, and never in mail. It asks once, as `correct` does.

        `sections` and `headings` give the text and the heading of sections, by their ids.
        """
        texts = keyed(subject=subject, intro=intro, closing=closing, notes=notes or {})
        if sections:
            texts |= {TextKey.of_section(section_id): text for section_id, text in sections.items()}
        if headings:
            texts |= {TextKey.of_heading(section_id): text for section_id, text in headings.items()}
        edits = {key.field: Edit(text) for key, text in texts.items()}
        self.edit_page_typed(digest_id, edits, answer=None)

    def edit_page_typed(self, digest_id: int, edits: Mapping[str, Edit], answer: str | None) -> None:
        """As `edit_page`, from the desk's form. Raises EditConflict if someone else changed a text too."""
        with self._writing() as tx:
            approved_texts.edit_on_the_web(tx, digest_id, edits, answer=answer)

    def _frozen_items(self, digest_id: int) -> Iterator[ItemSummary]:
        with own_errors(), self._reading() as tx:
            yield from digest_summaries.frozen_items_of(tx, lifecycle.require(tx, digest_id))
