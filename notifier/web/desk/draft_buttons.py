"""What each button of a draft's page does, once the typed text is saved.

A button's value is its action, and for a row or a section a colon and that one's id.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from notifier.core.errors import InvalidInput
from notifier.newsletter.groups.desk_draft import DeskDraft
from notifier.web.desk import previews
from notifier.web.desk.desk_access import Desk
from notifier.web.desk.draft_view import chosen_in, ids_in, item_anchor, route_of
from notifier.web.request_parts import Form, whole_number

# These settle news, change the pages, or answer a request for review.
_FOR_EDITORS = ("dismiss", "list", "undismiss", "undismiss-last", "send-back")


@dataclass(frozen=True)
class Outcome:
    """What the next page shows."""

    # The name of its message, and the cards that this is about.
    done: str = ""
    touched: Sequence[str] = ()
    # The ticks from now on, if the button has changed them.
    chosen: Sequence[str] | None = None
    fragment: str = ""
    # What its address says beyond that.
    view: dict[str, str] = field(default_factory=dict)
    # A route of the desk, if the next page is not this draft's.
    leave_for: str = ""


@dataclass(frozen=True)
class _Press:
    """A pressed button. `argument` is what follows the colon in its value."""

    desk: Desk
    draft: DeskDraft
    form: Form
    action: str
    argument: str

    @property
    def cards(self) -> list[str]:
        """Returns the card that a row's own button names, or else the ticked ones in the page's order."""
        if self.argument:
            return [self.argument]
        chosen = set(chosen_in(self.form))
        in_order = [card_id for card_id in self.draft.page.items if card_id in chosen]
        return in_order + sorted(chosen.difference(in_order))

    @property
    def cards_to_bring_in(self) -> list[str]:
        """Returns the card that a row's own button names, or for an undo those that its message named."""
        if self.argument:
            return [self.argument]
        return ids_in(self.form["touched"])

    def took_out(self, done: str, card_ids: Sequence[str], **view: str) -> Outcome:
        """Returns the outcome of taking these items off the page, which keeps its place."""
        gone = set(card_ids)
        still_chosen = [card_id for card_id in chosen_in(self.form) if card_id not in gone]
        fragment = "items"
        if self.argument:
            fragment = self._next_to(gone)
        return Outcome(done=done, touched=card_ids, chosen=still_chosen, fragment=fragment, view=view)

    def _next_to(self, gone: Collection[str]) -> str:
        """Returns the anchor of the nearest item that stays: one below the button's row, or else above."""
        order = list(self.draft.page.items)
        at = 0
        if self.argument in order:
            at = order.index(self.argument)
        for card_id in [*order[at:], *reversed(order[:at])]:
            if card_id not in gone:
                return item_anchor(card_id)
        return "items"


def perform(desk: Desk, draft: DeskDraft, form: Form) -> Outcome:
    """Does what the pressed button says, and returns what the next page shows."""
    action, _, argument = form["action"].partition(":")
    if action in _FOR_EDITORS:
        desk.require_editor()
    press = _Press(desk=desk, draft=draft, form=form, action=action, argument=argument)
    # Each group returns None for a button that is not its own.
    for buttons in (_on_the_view, _taking_out, _bringing_in, _on_the_order, _on_a_section, _on_the_draft):
        if outcome := buttons(press):
            return outcome
    return Outcome(done="save")


def _on_the_view(press: _Press) -> Outcome | None:
    """Answers the buttons that change what the page shows, and nothing in the draft."""
    match press.action:
        case "save" if press.argument:
            return Outcome(done="save", fragment=item_anchor(press.argument))
        case "find":
            return Outcome(fragment="feature")
        case "enter" if press.form["find"] != press.form["found"]:
            return Outcome(fragment="feature")
        case "page":
            return Outcome(fragment="items", view={"page": press.argument})
        case "held-page" | "dismissed-page":
            return Outcome(fragment=press.action.removesuffix("-page"), view={press.action: press.argument})
        case "view":
            return Outcome(fragment="preview")
        case "choose-all":
            return Outcome(chosen=list(press.draft.page.items), fragment="items")
        case "choose-none":
            return Outcome(chosen=[], fragment="items")
        case "acknowledge" | "image":
            return Outcome(done=press.action)
    return None


def _taking_out(press: _Press) -> Outcome | None:
    """Does the buttons that hold, dismiss or stop featuring items."""
    draft, cards = press.draft, press.cards
    match press.action:
        case "hold":
            draft.hold(cards)
        case "dismiss" | "list":
            draft.dismiss(cards, listed=press.action == "list")
        case "unfeature":
            draft.unfeature(cards)
        case "keep":
            return Outcome(done="hold", touched=draft.keep_only(cards), chosen=[], fragment="items")
        case _:
            return None
    return press.took_out(press.action, cards)


def _bringing_in(press: _Press) -> Outcome | None:
    """Does the buttons that feature a card or put items back, and leads to the first of those items."""
    draft = press.draft
    cards = press.cards_to_bring_in
    match press.action:
        case "unhold":
            draft.unhold(cards)
        case "unhold-all":
            cards = draft.unhold_all()
        case "undismiss":
            draft.undo_dismissal(cards)
        case "undismiss-last":
            cards = draft.undo_last_dismissal()
        case "move-back":
            draft.move_back(cards, press.form.number("other"))
        case "feature":
            draft.feature(cards)
        case _:
            return None
    if not cards:
        return Outcome()
    done = "feature" if press.action == "feature" else "back"
    return Outcome(
        done=done, touched=cards, fragment=item_anchor(cards[0]), view={"near": cards[0], "find": ""}
    )


def _on_the_order(press: _Press) -> Outcome | None:
    """Does the buttons that move items. Returns None for up or down without an item."""
    draft, cards = press.draft, press.cards
    match press.action:
        case "up" | "down" if cards:
            draft.shift(cards, press.action)
            return Outcome(view={"near": cards[0], "focus": press.form["action"]})
        case "top" | "bottom":
            draft.shift(cards, press.action)
            return Outcome(chosen=[], fragment=item_anchor(cards[0]), view={"near": cards[0]})
        case "drop":
            draft.place(cards, section_id=press.form.number("drop-section"), before=press.form["drop-before"])
            return Outcome(fragment=item_anchor(cards[0]), view={"near": cards[0]})
        case "move":
            return _move(press)
    return None


def _move(press: _Press) -> Outcome:
    """Moves the items to where the field `to` says: "draft:ID" or "section:ID", with "new" for a new one."""
    kind, _, number = press.form["to"].partition(":")
    cards = press.cards
    if kind == "draft":
        target_id = press.draft.move_to(cards, whole_number(number) or None)
        return press.took_out("move", cards, other=str(target_id))
    if kind != "section":
        raise InvalidInput("It is not clear where to.", "Choose a section or a draft first.", "items")
    if number == "new":
        section_id = press.draft.add_section(cards)
        return Outcome(chosen=[], view={"near": cards[0], "focus": f"heading:{section_id}"})
    press.draft.place(cards, section_id=whole_number(number))
    return Outcome(chosen=[], fragment=item_anchor(cards[0]), view={"near": cards[0]})


def _on_a_section(press: _Press) -> Outcome | None:
    draft, section_id = press.draft, whole_number(press.argument)
    match press.action:
        case "add-section":
            added_id = draft.add_section()
            return Outcome(view={"focus": f"heading:{added_id}"})
        case "section-up":
            draft.shift_section(section_id, "up")
            return Outcome(view={"focus": press.form["action"]})
        case "section-down":
            draft.shift_section(section_id, "down")
            return Outcome(view={"focus": press.form["action"]})
        case "text-alone":
            draft.make_text_alone(section_id)
            return Outcome(fragment=f"section-{section_id}")
        case "remove-section":
            draft.remove_section(section_id)
            return Outcome(done="remove-section", fragment="items")
    return None


def _on_the_draft(press: _Press) -> Outcome | None:
    """Does the buttons that concern the draft's texts, its readers or the draft as a whole."""
    draft, form, drafts = press.draft, press.form, press.desk.news.drafts
    match press.action:
        case "confirm-note":
            draft.confirm_note(press.argument)
            return Outcome(done="confirm-note", fragment=item_anchor(press.argument))
        case "standing-closing":
            draft.use_standing_closing()
            return Outcome(fragment="closing-part")
        case "address":
            draft.address(form.all("topic"))
        case "test":
            draft.queue_test(previews.follows_of(form["as"]))
        case "ask":
            drafts.request_review(form["message"], draft=draft.page.id)
        case "send-back":
            drafts.send_back(form["message"], draft=draft.page.id)
        case "new-draft":
            return Outcome(done="new-draft", leave_for=route_of(drafts.new()))
        case "discard":
            draft.discard()
            return Outcome(leave_for=f"/digests/{draft.page.id}")
        case _:
            return None
    return Outcome(done=press.action)
