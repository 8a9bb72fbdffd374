"""Changing what readers see of a released digest: correcting an item, and editing its text for the web."""

from collections.abc import Mapping

from sqlalchemy import select
from starlette.responses import Response

from notifier.cards import mentions
from notifier.core.errors import Conflict, InvalidInput, NotFound, NotifierError
from notifier.core.text import capitalised
from notifier.core.text_edits import Edit
from notifier.digests import lifecycle
from notifier.digests.content import approved_texts
from notifier.store.models import Item
from notifier.web.desk.desk_access import Desk, DeskForm, TheDesk, desk_router
from notifier.web.request_parts import Form, whole_number
from notifier.web.shared_forms import Unsaved, changed_texts, edit_in

router = desk_router()


@router.get("/digests/{digest_id}/correct")
def correction_page(digest_id: str, desk: TheDesk, card: str = "") -> Response:
    return _correction_page(desk, whole_number(digest_id), Form([("card", card)]))


@router.post("/digests/{digest_id}/correct")
def correct(digest_id: str, desk: TheDesk, form: DeskForm) -> Response:
    number = whole_number(digest_id)
    try:
        desk.news.digests.correct(
            number,
            form["card"],
            form["note"],
            withdraw=form["kind"] == "withdraw",
            mail=bool(form["mail"]),
            answer=form["answer"],
        )
    except (InvalidInput, Conflict) as error:
        return _correction_page(desk, number, form, error)
    return desk.go(f"/digests/{number}", done="correct")


@router.get("/digests/{digest_id}/text")
def text_page(digest_id: str, desk: TheDesk) -> Response:
    return _text_page(desk, whole_number(digest_id))


@router.post("/digests/{digest_id}/text")
def edit_text(digest_id: str, desk: TheDesk, form: DeskForm) -> Response:
    number = whole_number(digest_id)
    # A text that is off the pages returns only if its box is ticked, or it was rewritten.
    ticked = {field: edit_in(form, field) for field in form.all("restore")}
    edits = ticked | changed_texts(form)
    try:
        desk.news.digests.edit_page_typed(number, edits, answer=form["answer"])
    except (InvalidInput, Conflict) as error:
        return _text_page(desk, number, edits, error)
    return desk.go(f"/digests/{number}", done="edit")


def _question(error: NotifierError | None) -> str:
    """Returns the question that the editor must answer to go on, or "" if the error asks none."""
    if isinstance(error, approved_texts.NeedsConfirmation):
        return error.question
    return ""


def _correction_page(desk: Desk, digest_id: int, form: Form, error: NotifierError | None = None) -> Response:
    with desk.site.read() as tx:
        item = tx.scalar(select(Item).where(Item.digest_id == digest_id, Item.card_id == form["card"]))
    if item is None:
        raise NotFound("That digest has no such item.", "Choose one on its page.")
    return desk.show(
        "correct",
        error,
        digest_id=digest_id,
        item=item.news,
        form=form,
        question=_question(error),
        unsaved=Unsaved({"note": Edit(form["note"], "")}),
    )


def _text_page(
    desk: Desk, digest_id: int, refused: Mapping[str, Edit] | None = None, error: NotifierError | None = None
) -> Response:
    with desk.site.read() as tx:
        digest = lifecycle.require(tx, digest_id)
        if digest.release is None:
            return desk.go(f"/digests/{digest_id}")
        written = approved_texts.editable(tx, digest)
        concerns = approved_texts.concerns_on_the_web(tx, digest)
        return desk.show(
            "text",
            error,
            digest_id=digest_id,
            texts=written,
            labels={key: capitalised(mentions.texts_in_words(tx, [key])) for key in written},
            losses=approved_texts.explain(tx, concerns),
            off_the_pages={one.key for one in concerns if one.named},
            question=_question(error),
            unsaved=Unsaved(refused, error),
        )
