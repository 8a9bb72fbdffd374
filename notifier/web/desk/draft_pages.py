"""The draft page. It is one form, so whichever button is pressed, what was typed is saved first."""

from collections.abc import Mapping
from datetime import timedelta

from fastapi import Request
from starlette.responses import Response

from notifier.core.editor_texts import TextKey
from notifier.core.errors import InvalidInput, NotifierError
from notifier.core.text_edits import Edit
from notifier.digests.content import editions
from notifier.digests.drafts import changes_since, draft_items, draft_texts
from notifier.digests.drafts import draft as drafts
from notifier.digests.drafts.changes_since import ShownDraft
from notifier.digests.review import approval, approval_checks
from notifier.newsletter.groups.desk_draft import DeskDraft
from notifier.newsletter.status import problem_summaries
from notifier.web.desk import previews
from notifier.web.desk.desk_access import PER_PAGE, Desk, DeskForm, TheDesk, desk_router
from notifier.web.request_parts import Form, whole_number
from notifier.web.shared_forms import Unsaved, changed_texts

router = desk_router()

UNDO_WINDOW = timedelta(seconds=60)
_APPROVING = ("approve", "schedule")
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
    edits = _edits(form)
    if action == "approve" and form["at"]:  # a time that was picked is never overridden
        action = "schedule"
    if edits and action in _APPROVING:
        action = "unseen"
    shown = ShownDraft.load(form["seen"])
    draft = desk.news.drafts.as_shown(shown, desk.editor.id)
    try:
        draft.catch_up(acknowledge=action == "acknowledge")
        _save(draft, edits, form)
    except NotifierError as error:
        return _page(desk, form, error, unsaved={key.field: edit for key, edit in edits.items()})
    try:
        if action in _APPROVING:
            return desk.go(f"/digests/{_approve(desk, action, form)}")
        _perform(draft, action, _chosen(form, argument, shown), form)
    except NotifierError as error:
        return _page(desk, form, error)
    view = {
        "page": whole_number(page),
        "as": form["as"],
        "at": form["at"],
        "done": action if action in _DONE else "",
    }
    return desk.go("/draft", fragment=_anchor(action, argument), **view)


def _edits(form: Form) -> dict[TextKey, Edit]:
    edits = {}
    for field, edit in changed_texts(form).items():
        if key := draft_texts.key_of(field):
            edits[key] = edit
    return edits


def _save(draft: DeskDraft, edits: Mapping[TextKey, Edit], form: Form) -> None:
    written_for = {key.card_id: form[f"for:{key.field}"] for key in edits if key.card_id}
    # Only the button beside the warning confirms. Enter, and those below the notes, add an argument.
    confirms = form["fingerprint"] if form["action"] == "save" else None
    draft.save(edits, written_for=written_for, confirms=confirms)


def _approve(desk: Desk, action: str, form: Form) -> int:
    """Returns the id of the digest that was approved, now or by the first of two clicks."""
    if action == "schedule" and not form["at"]:
        raise InvalidInput("There is no time yet.", "Choose a day and a time first.", "at")
    due = form["at"] or desk.site.clock() + UNDO_WINDOW
    try:
        return desk.news.digests.approve(form["fingerprint"], at=due)
    except approval.AlreadyApproved as error:
        return error.digest_id


def _chosen(form: Form, argument: str, shown: ShownDraft) -> list[str]:
    """Returns the ids of the cards that a button is about. A row's own button names its card."""
    if argument:
        return [argument]
    if form["all"]:
        return list(shown.items)
    return form.all("item")


def _perform(draft: DeskDraft, action: str, chosen: list[str], form: Form) -> None:
    """Does what a button says. The others only save, or change what the page shows."""
    match action:
        case "confirm-note" if chosen:
            draft.confirm_note(chosen[0])
        case "test":
            draft.queue_test(previews.follows_of(form["as"]))
        case "hold":
            draft.hold(chosen)
        case "unhold":
            draft.unhold(chosen)
        case "unhold-all":
            draft.unhold_all()
        case "dismiss" | "list":
            draft.dismiss(chosen, listed=action == "list")
        case "undismiss":
            draft.undo_dismissal(chosen)
        case "undismiss-last":
            draft.undo_last_dismissal()
        case "top" | "up" | "down" | "bottom":
            draft.move(chosen, action)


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
            marks=changes_since.marks_for(tx, desk.editor.id, draft),
            dismissed=draft_items.dismissed(tx, limit=PER_PAGE),
            checks=[] if draft.empty else approval_checks.run(tx, draft),
            problems=problem_summaries(tx),
            preview=previews.prepare(tx, editions.of_draft(tx, draft), form["as"], draft.fingerprint),
        )
