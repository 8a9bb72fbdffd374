"""A draft's page. It is one form, so whichever button is pressed, what was typed is saved first."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import timedelta

from fastapi import Request
from starlette.responses import JSONResponse, Response

from notifier.core.editor_texts import INTRO, TextKey
from notifier.core.errors import InvalidInput, NotifierError
from notifier.core.states import DigestState
from notifier.core.text_edits import Edit, EditConflict
from notifier.digests import lifecycle
from notifier.digests.drafts import draft_texts
from notifier.digests.drafts.shown_draft import ShownDraft
from notifier.digests.review import approval
from notifier.newsletter.groups.desk_draft import DeskDraft
from notifier.store.models import Digest
from notifier.web.desk import draft_buttons, draft_view, image_routes
from notifier.web.desk.desk_access import Desk, DeskForm, TheDesk, desk_router
from notifier.web.desk.draft_buttons import Outcome
from notifier.web.desk.draft_view import route_of
from notifier.web.error_pages import status_of
from notifier.web.request_parts import Form, whole_number
from notifier.web.shared_forms import changed_texts, edit_in

router = desk_router(writers=True)

UNDO_WINDOW = timedelta(seconds=60)
_APPROVING = ("approve", "approve-now", "schedule")


@router.get("/draft")
def collecting_draft(request: Request, desk: TheDesk) -> Response:
    return draft_view.page(desk, None, Form(request.query_params.multi_items()))


@router.get("/drafts/{draft_id}")
def other_draft(draft_id: str, request: Request, desk: TheDesk) -> Response:
    with desk.site.read() as tx:
        digest = lifecycle.require(tx, whole_number(draft_id))
    if digest.state is not DigestState.DRAFT:
        return desk.go(f"/digests/{digest.id}")
    if digest.collects:
        query = request.query_params
        return desk.go("/draft", done=query.get("done", ""), near=query.get("near", ""))
    return draft_view.page(desk, digest.id, Form(request.query_params.multi_items()))


@router.post("/draft")
def act_on_the_collecting_draft(desk: TheDesk, form: DeskForm) -> Response:
    """Acts on the collecting draft, or on the draft that the page showed if that now stands by itself.

    That happens when an earlier collecting draft was approved and has come back.
    """
    page = ShownDraft.load(form["seen"])
    with desk.site.read() as tx:
        shown = tx.get(Digest, whole_number(str(page.id)))
    if shown is not None and _stands_by_itself(shown):
        return _act(desk, form, page, draft_id=shown.id)
    return _act(desk, form, page, draft_id=None)


@router.post("/drafts/{draft_id}")
def act_on_another_draft(draft_id: str, desk: TheDesk, form: DeskForm) -> Response:
    with desk.site.read() as tx:
        digest = lifecycle.require(tx, whole_number(draft_id))
    if _repeats_an_approval(digest, form):
        return desk.go(f"/digests/{digest.id}")
    return _act(desk, form, ShownDraft.load(form["seen"]), draft_id=digest.id)


def _stands_by_itself(digest: Digest) -> bool:
    return digest.state is DigestState.DRAFT and not digest.collects


def _repeats_an_approval(digest: Digest, form: Form) -> bool:
    """Returns whether this is the second of two clicks, the first of which approved the digest."""
    if form["action"] not in _APPROVING:
        return False
    return digest.fingerprint == form["fingerprint"] and not _edits(form)


def _act(desk: Desk, form: Form, page: ShownDraft, *, draft_id: int | None) -> Response:
    """Saves what was typed, and then does what the pressed button says."""
    draft = desk.news.drafts.as_shown(page, desk.editor, draft_id)
    action, edits = form["action"], _edits(form)
    if action == "autosave":
        return _autosave(desk, draft, edits, form)
    try:
        draft.catch_up(acknowledge=action == "acknowledge")
        if action == "image":
            edits = _with_image(desk, edits, form)
        _save(draft, edits, form)
    except NotifierError as error:
        unsaved = {key.field: edit for key, edit in edits.items()}
        return draft_view.page(desk, draft_id, form, error=error, unsaved=unsaved)
    try:
        if action not in _APPROVING:
            outcome = draft_buttons.perform(desk, draft, form)
        elif edits:
            outcome = Outcome(done="unseen")  # text that was typed but not previewed is not approved
        else:
            digest_id = _approve(desk, draft_id, form)
            return desk.go(f"/digests/{digest_id}")
    except NotifierError as error:
        return draft_view.page(desk, draft_id, form, error=error)
    return _after(desk, draft, form, outcome)


def _after(desk: Desk, draft: DeskDraft, form: Form, outcome: Outcome) -> Response:
    """Redirects to the page that follows a button, with the choices that this one had."""
    if outcome.leave_for:
        return desk.go(outcome.leave_for, done=outcome.done)
    chosen = outcome.chosen
    if chosen is None:
        chosen = draft_view.chosen_in(form)
    draft.remember(chosen=chosen, last_touched=outcome.touched)
    view = {name: form[name] for name in draft_view.KEPT}
    view["done"] = outcome.done
    view.update(outcome.view)
    return desk.go(route_of(draft.draft_id), fragment=outcome.fragment, **view)


def _autosave(desk: Desk, draft: DeskDraft, edits: Mapping[TextKey, Edit], form: Form) -> Response:
    """Saves for the desk's script, and answers with the parts of the page that have changed."""
    try:
        draft.catch_up(acknowledge=False)
        _save(draft, edits, form)
    except EditConflict as error:
        return JSONResponse({"error": f"{error.cause} Press Save and preview to see both."}, status_of(error))
    except NotifierError as error:
        return JSONResponse({"error": error.message}, status_of(error))
    return JSONResponse(draft_view.live_parts(desk, draft, edits.keys(), form))


def _edits(form: Form) -> dict[TextKey, Edit]:
    edits = {}
    for field, edit in changed_texts(form).items():
        if key := draft_texts.key_of(field):
            edits[key] = edit
    return edits


def _with_image(desk: Desk, edits: Mapping[TextKey, Edit], form: Form) -> dict[TextKey, Edit]:
    """Returns the edits with the uploaded image at the end of the text that the form names."""
    key = draft_texts.key_of(form["into"]) or INTRO
    typed = edit_in(form, key.field)
    image = image_routes.add_from(desk, form)
    return {**edits, key: replace(typed, text=f"{typed.text}\n\n{image}")}


def _save(draft: DeskDraft, edits: Mapping[TextKey, Edit], form: Form) -> None:
    written_for = {key.card_id: form[f"for:{key.field}"] for key in edits if key.card_id}
    # Only the button beside the warning confirms: not Enter, the script, or those below the notes.
    confirms = None
    if form["action"] == "save":
        confirms = form["fingerprint"]
    draft.save(edits, written_for=written_for, confirms=confirms)


def _approve(desk: Desk, draft_id: int | None, form: Form) -> int:
    """Returns the id of the digest that was approved, now or by the first of two clicks."""
    desk.require_editor()
    try:
        return desk.news.digests.approve(form["fingerprint"], at=_due(desk, form), draft=draft_id)
    except approval.AlreadyApproved as error:
        return error.digest_id


def _due(desk: Desk, form: Form) -> str:
    """Returns when to release: at the picked time, in the offered slot, or once the time to undo is over."""
    if form["at"]:  # a time that was picked is never overridden
        return form["at"]
    if form["action"] == "schedule":
        raise InvalidInput("There is no whole day and time yet.", "Choose them first.", "at")
    if form["action"] == "approve" and form["slot"]:
        return form["slot"]
    return (desk.site.clock() + UNDO_WINDOW).isoformat()
