"""The desk and readers' pages on a phone, and with Enter, Back, double clicks and ended sessions."""

from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect
from sqlalchemy import delete, select

from notifier.digests.releases import digest_actions
from notifier.editors import accounts, credentials
from notifier.ops.demo.demo_environment import EDITOR
from notifier.store.models import Credential, Digest, Subscriber
from notifier.store.write_access import writing

pytestmark = pytest.mark.slow

expect.set_options(timeout=30_000)


@pytest.fixture
def page(demo, open_page):
    page = open_page(viewport={"width": 360, "height": 640})
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(demo.sign_in_link)
    press(page, "Open the desk")
    page.wait_for_url("**/desk/draft")
    return page


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_on_a_phone_one_writes_checks_and_approves_in_that_order_and_sees_errors(page):
    parts = [
        page.get_by_label("Intro", exact=True),
        page.locator("iframe"),
        page.get_by_text("Approve and send"),
    ]
    tops = [part.bounding_box()["y"] for part in parts]
    assert tops == sorted(tops)
    page.get_by_label("Subject", exact=True).fill("x" * 300)
    page.keyboard.press("Enter")
    expect(page.locator("#refusal")).to_be_focused()
    expect(page.locator("#refusal")).to_be_in_viewport()
    for route in ("cards", "subscribers", "audit"):
        page.goto(f"/desk/{route}")
        assert page.evaluate(
            "[...document.querySelectorAll('html, .scroll')].every(e => e.scrollWidth <= e.clientWidth)"
        )


@pytest.mark.parametrize("way", ["button", "enter"])
def test_a_time_that_was_picked_is_kept_and_no_button_in_view_sends_now(demo, page, way):
    when = (datetime.now(UTC) + timedelta(days=3)).strftime("%Y-%m-%dT09:00")
    page.get_by_text("Approve for later").click()
    page.get_by_label("Day and time").fill(when)
    page.route("**/desk/draft", lambda route: route.abort(), times=1)
    page.get_by_label("Subject", exact=True).fill("Later")
    expect(page.locator("#saving")).to_contain_text("Not saved")
    press(page, "Approve for then") if way == "button" else page.get_by_label("Subject", exact=True).press(
        "Enter"
    )
    expect(page.get_by_role("status")).to_be_visible()
    expect(page.get_by_label("Day and time")).to_have_value(when)
    expect(page.get_by_text("Approve and send")).to_be_hidden()
    press(page, "Approve for then")
    expect(page.get_by_text("Goes out in 2 days").or_(page.get_by_text("Goes out in 3 days"))).to_be_visible()


def test_typed_text_outlives_an_ended_session_and_leaving_the_page_but_not_its_saving(demo, page):
    intro = page.get_by_label("Intro", exact=True)
    with writing(demo.site) as tx:
        tx.execute(delete(Credential))
        link = credentials.issue_link(tx, accounts.require(tx, EDITOR))
    intro.fill("Hours of work ")
    expect(page.locator("#saving")).to_contain_text("Not saved")
    press(page, "Save and preview")
    expect(page.get_by_text("Hours of work")).to_be_visible()
    page.goto(link)
    press(page, "Open the desk")
    expect(intro).to_have_value("Hours of work ")
    page.get_by_role("link", name="Cards").click()
    page.get_by_role("link", name="Drafts", exact=True).click()
    press(page, "Save and preview")
    expect(page.get_by_role("status")).to_have_text("Saved.")
    press(page, "Approve and send")
    page.get_by_role("link", name="Drafts", exact=True).click()
    expect(intro).to_have_value("")


def test_an_unsaved_note_that_comes_back_after_its_card_has_changed_is_set_aside(demo, page):
    item = page.locator("article", has_text="MMLU")
    page.route("**/desk/draft", lambda route: route.abort(), times=1)
    item.get_by_role("textbox").fill("Safe to rely on")
    expect(page.locator("#saving")).to_contain_text("Not saved")
    second_tab = page.context.new_page()
    second_tab.goto("/desk/cards/mmlu")
    second_tab.get_by_label("Status").fill("Broken")
    second_tab.get_by_label("Status").press("Enter")
    expect(second_tab.get_by_role("status").first).to_have_text("The card is saved.")
    page.reload()
    expect(item.get_by_role("textbox")).to_have_value("Safe to rely on")
    press(page, "Save and preview")
    expect(item.get_by_text("This note was written for other values")).to_be_visible()


def test_a_second_tabs_text_stays_marked_through_back_until_it_is_acknowledged(page):
    second_tab = page.context.new_page()
    second_tab.goto("/desk/draft")
    second_tab.get_by_label("Intro", exact=True).fill("From the second tab")
    press(second_tab, "Save and preview")
    expect(second_tab.get_by_role("status")).to_have_text("Saved.")
    press(page, "Send me a test")
    page.get_by_role("link", name="Cards").click()
    page.go_back()
    expect(page.locator("#changes")).to_contain_text("The intro was edited.")
    press(page, "Mark as seen")
    expect(page.get_by_role("status")).to_have_text("Marked as seen.")
    expect(page.locator("#changes")).to_have_count(0)


def test_a_double_click_acts_once_and_shows_its_result(page):
    page.get_by_role("button", name="Dismiss : MMLU").dblclick()
    expect(page.get_by_role("status")).to_contain_text("Dismissed")
    page.goto("/desk/tokens")
    page.get_by_label("Name").fill("site")
    page.get_by_role("checkbox").first.check()
    page.get_by_role("button", name="Make the token").dblclick()
    expect(page.get_by_role("status")).to_contain_text("pack_")
    page.goto("/desk/new-card")
    page.get_by_label("Title").fill("Twice")
    page.get_by_label("Status").fill("Solid")
    page.get_by_role("button", name="Add the card").dblclick()
    expect(page.get_by_role("status").first).to_have_text("The card is saved.")


def test_a_digests_page_stays_true_after_a_pause(demo, page):
    press(page, "Approve and send")
    press(page, "Send without waiting")
    press(page, "Pause")
    expect(page.get_by_role("button", name="Resume")).to_be_visible()
    with writing(demo.site) as tx:
        digest_actions.cancel(tx, tx.scalar(select(Digest.id).where(Digest.state == "paused")))
    expect(page.locator("[data-state=cancelled]")).to_be_visible()


def test_back_works_after_a_search_and_an_undo_and_enter_saves_a_readers_choice(demo, page):
    page.goto("/desk/subscribers")
    page.get_by_label("Address, or part").fill("everything")
    page.keyboard.press("Enter")
    page.wait_for_url("**search=*")
    page.get_by_role("link", name="everything@example.org").click()
    page.go_back()
    expect(page.get_by_label("Address, or part")).to_have_value("everything")
    with demo.site.read() as tx:
        key = tx.scalar(select(Subscriber.key).where(Subscriber.email == "everything@example.org"))
    page.goto(f"/unsubscribe/{demo.site.keys.reader_token('unsubscribe', key)}")
    press(page, "Unsubscribe")
    press(page, "Undo")
    expect(page.get_by_role("heading")).to_have_text("You are subscribed again")
    page.go_back()
    expect(page.get_by_role("heading")).to_contain_text("nsubscribe")
    page.goto(f"/manage/{demo.site.keys.reader_token('manage', key)}")
    page.get_by_label("Weekly").check()
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_have_text("Your choices are saved.")
    expect(page.get_by_label("Weekly")).to_be_checked()
