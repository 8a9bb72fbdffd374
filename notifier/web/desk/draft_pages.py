"""The draft page. It is one form, so whichever button is pressed, what was typed is saved first."""

from collections.abc import Mapping
from datetime import timedelta
from typing import cast, get_args

from fastapi import Request
from starlette.responses import Response

from notifier.core.errors import InvalidInput, NotifierError
from notifier.core.text_edits import Edit
from notifier.core.times import parse_moment
from notifier.digests.content import editions
from notifier.digests.drafts import changes_since, draft_items, draft_texts
from notifier.digests.drafts import draft as drafts
from notifier.digests.drafts.changes_since import Difference, Kind, ShownDraft
from notifier.digests.review import approval, approval_checks, test_sends
from notifier.newsletter.status import problem_summaries
from notifier.store.transaction import Tx
from notifier.web.desk import previews
from notifier.web.desk.desk_access import PER_PAGE, Desk, DeskForm, TheDesk, desk_router
from notifier.web.request_parts import Form, whole_number
from notifier.web.shared_forms import Unsaved, changed_texts

router = desk_router()

UNDO_WINDOW = timedelta(seconds=60)
_APPROVING = ("approve", "schedule")
# These buttons leave the draft as it is, once what was typed is saved.
_ONLY_LOOKING = ("save", "unseen", "acknowledge", "page", "view")
_DONE = {
    "save": "Saved.",
    "unseen": "Your edits are saved, but not yet approved. Check the mail, then approve it.",
    "test": "A test is on its way to you.",
    "hold": "Held until after the next release.",
    "dismiss": "Dismissed. You can undo that below the items.",
    "list": "Listed on the pages, and nobody is mailed. You can undo that below the items.",
    "unhold": "Back in the draft.",
    "undismiss": "Back in the draft.",
    "taken-back": "The digest is back in the draft. Nobody was mailed.",
    "merged": f"The digest is back in the draft. Nobody was mailed. {approval.MERGED}",
    "confirm-note": "The note is in the mail again.",
    "card": "The card is saved.",
    "acknowledge": "Marked as seen.",
}


@router.get("/draft")
def draft_page(request: Request, desk: TheDesk, done: str = "") -> Response:
    shown = Form((name, request.query_params.get(name, "")) for name in ("page", "as", "at"))
    return _page(desk, shown, notice=_DONE.get(done, ""))


@router.post("/draft")
def act(desk: TheDesk, form: DeskForm) -> Response:
    """Saves what was typed, then does what the pressed button says.

    Text that was typed but not previewed is saved and not approved.
    """
    action, _, argument = form["action"].partition(":")
    page = argument if action == "page" else form["page"]
    typed = _typed(form)
    if action == "approve" and form["at"]:  # a time that was picked is never overridden
        action = "schedule"
    if typed.edits and action in _APPROVING:
        action = "unseen"
    changes_since.catch_up(desk.site, desk.editor, typed.page, acknowledge=action == "acknowledge")
    try:
        _save(desk, typed, form)
    except NotifierError as error:
        return _page(desk, form, error, unsaved={key.field: edit for key, edit in typed.edits.items()})
    try:
        if action in _APPROVING:
            return desk.go(f"/digests/{_approve(desk, action, form)}")
        if action not in _ONLY_LOOKING:
            with desk.write() as tx:
                own = _perform(tx, action, argument, form, typed.page)
            changes_since.take_in(desk.site, desk.editor, own)
    except NotifierError as error:
        return _page(desk, form, error)
    view = {
        "page": whole_number(page),
        "as": form["as"],
        "at": form["at"],
        "done": action if action in _DONE else "",
    }
    return desk.go("/draft", fragment=_anchor(action, argument), **view)


def _typed(form: Form) -> draft_texts.Typed:
    edits = {}
    for field, edit in changed_texts(form).items():
        if key := draft_texts.key_of(field):
            edits[key] = edit
    written_for = {key.card_id: form[f"for:{key.field}"] for key in edits if key.card_id}
    return draft_texts.Typed(edits=edits, page=ShownDraft.load(form["seen"]), written_for=written_for)


def _save(desk: Desk, typed: draft_texts.Typed, form: Form) -> None:
    # Only the button beside the warning confirms. Enter, and those below the notes, add an argument.
    confirms = form["action"] == "save"
    if not (typed.edits or confirms):
        return
    with desk.write() as tx:
        if confirms:
            draft_texts.confirm_text(tx, form["fingerprint"])
        if typed.edits:
            draft_texts.write_typed(tx, typed)
    changes_since.take_in(desk.site, desk.editor, [Difference.of_text(key) for key in typed.edits])


def _approve(desk: Desk, action: str, form: Form) -> int:
    """Returns the id of the digest that was approved, now or by the first of two clicks."""
    if action == "schedule" and not form["at"]:
        raise InvalidInput("There is no time yet.", "Choose a day and a time first.", "at")
    try:
        with desk.write() as tx:
            due = tx.now + UNDO_WINDOW
            if action == "schedule":
                due = parse_moment(form["at"], tx.settings.newsletter.timezone)
            return approval.approve(tx, form["fingerprint"], due).id
    except approval.AlreadyApproved as error:
        return error.digest_id


def _perform(tx: Tx, action: str, argument: str, form: Form, page: ShownDraft) -> list[Difference]:
    """Does what a button says, and returns how that changed the draft.

    A row's own button names its card in `argument`.
    """
    if argument:
        chosen = [argument]
    elif form["all"]:
        chosen = list(page.items)
    else:
        chosen = form.all("item")
    match action:
        case "confirm-note":
            draft_texts.confirm_note(tx, argument, page)
            return [Difference(Kind.REWORDED, argument)]
        case "test":
            test_sends.send(tx, tx.actor, test_sends.choose(tx, sample=True), previews.follows_of(form["as"]))
        case "hold":
            draft_items.hold(tx, chosen)
            return _each(Kind.GONE, chosen)
        case "dismiss" | "list":
            seen = {card_id: page.values_mark(card_id) for card_id in chosen}
            draft_items.dismiss(tx, seen, listed=action == "list")
            return _each(Kind.GONE, chosen)
        case "unhold" | "unhold-all":
            if action == "unhold-all":
                chosen = [item.news.card_id for item in drafts.load(tx).held]
            draft_items.hold(tx, chosen, held=False)
            return _each(Kind.ADDED, chosen)
        case "undismiss" | "undismiss-last":
            if action == "undismiss-last":
                chosen = _dismissed_last(tx)
            draft_items.undo_dismissal(tx, chosen)
            return _each(Kind.ADDED, chosen)
        case _ if action in get_args(draft_items.Direction):
            draft_items.move(tx, chosen, cast(draft_items.Direction, action))
            return [Difference(Kind.ORDER)]
    return []


def _each(kind: Kind, card_ids: list[str]) -> list[Difference]:
    return [Difference(kind, card_id) for card_id in card_ids]


def _dismissed_last(tx: Tx) -> list[str]:
    found = draft_items.dismissed(tx)
    return [card.id for card, review in found if review.dismissed_at == found[0][1].dismissed_at]


def _anchor(action: str, card_id: str) -> str:
    if action in ("up", "down", "save") and card_id:
        return _item_anchor(card_id)
    return {"page": "items", "view": "preview"}.get(action, "")


def _item_anchor(card_id: str) -> str:
    return f"item-{card_id.encode().hex()}"


def _page(
    desk: Desk,
    form: Form,
    error: NotifierError | None = None,
    notice: str = "",
    unsaved: Mapping[str, Edit] | None = None,
) -> Response:
    with desk.site.read() as tx:
        draft = drafts.load(tx)
        last_page = max(1, -(-len(draft.items) // PER_PAGE))
        page = min(last_page, max(1, form.number("page")))
        items = draft.items[(page - 1) * PER_PAGE : page * PER_PAGE]
        typed = {name: edit.text for name, edit in (unsaved or {}).items()}
        editable = {"subject", "intro", *(f"note:{item.news.card_id}" for item in items)}
        return desk.show(
            "draft",
            error,
            notice=notice,
            draft=draft,
            items=items,
            page=page,
            last_page=last_page,
            anchor=_item_anchor,
            seen=ShownDraft.of(draft).dump(),
            form=form,
            unsaved=Unsaved(unsaved, error),
            homeless={name: text for name, text in typed.items() if name not in editable},
            marks=changes_since.marks_for(tx, desk.editor, draft),
            dismissed=draft_items.dismissed(tx, limit=PER_PAGE),
            checks=[] if draft.empty else approval_checks.run(tx, draft),
            problems=problem_summaries(tx),
            preview=previews.prepare(tx, editions.of_draft(tx, draft), form["as"], draft.fingerprint),
        )
