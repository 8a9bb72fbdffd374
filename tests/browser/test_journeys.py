import pytest
from playwright.sync_api import expect

from notifier.ops.demo.demo_environment import EDITOR
from tests.support.samples import first_of

pytestmark = pytest.mark.slow

expect.set_options(timeout=30_000)


@pytest.mark.parametrize("width", first_of([360, 1280]))
def test_an_editor_gets_from_the_link_to_the_inbox(demo, open_page, width):
    page = open_page(viewport={"width": width, "height": 800})

    def press(name):
        page.get_by_role("button", name=name, exact=True).click()

    page.goto(demo.sign_in_link)
    press("Open the desk")
    page.get_by_role("link", name="Cards").click()
    page.get_by_role("link", name="TruthfulQA").click()
    page.get_by_label("Status", exact=True).fill("Solid")
    page.get_by_label("Reason for this change").fill("Holds up well")
    press("Save")

    mail = page.frame_locator("iframe")
    expect(mail.get_by_text("Holds up well")).to_be_visible()
    page.get_by_label("Intro", exact=True).fill("A **short** intro")
    page.get_by_label("Subject", exact=True).fill("This week")
    page.keyboard.press("Enter")
    expect(mail.get_by_role("heading", name="This week")).to_be_visible()
    press("Hold : MMLU")
    expect(mail.get_by_text("MMLU")).to_have_count(0)
    page.get_by_label("As a reader who follows").select_option(label="the topic Tools")
    press("Show")
    expect(mail.get_by_role("heading", name="New: PromptBench")).to_be_visible()
    page.get_by_label("Phone").check()
    assert page.locator("iframe").bounding_box()["width"] <= 340
    page.get_by_label("Text", exact=True).check()
    expect(page.get_by_label("The text part")).to_be_visible()
    press("Send me a test")
    demo.inbox.wait_for(EDITOR, 2)  # the other is about the writer's letter
    assert "[Test] New: PromptBench" in [mail.subject for mail in demo.inbox.to(EDITOR)]

    press("Approve and send")
    press("Undo the approval")
    expect(page.get_by_label("Subject", exact=True)).to_have_value("This week")
    page.get_by_role("button", name="Approve and send").dblclick()
    press("Send without waiting")
    expect(page.get_by_text("2 sent", exact=True)).to_be_visible()
    expect(page.locator("[data-state=sent]")).to_be_visible()

    page.get_by_role("link", name="Correct or withdraw TruthfulQA").click()
    page.get_by_label("What was wrong").fill("It was Shaky before.")
    page.get_by_label("Also mail this note").check()
    press("Publish the note")
    assert demo.inbox.wait_for("everything@example.org", 2).subject == "Correction: TruthfulQA"

    page.goto("/inbox")
    page.get_by_role("link", name="This week").click()
    expect(mail.get_by_text("Holds up well")).to_be_visible()
    page.goto("/desk/")
    press("Sign out")
    page.goto("/desk/draft")
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_a_reader_without_javascript_meets_no_cookie_and_no_other_origin(demo, open_page):
    page, reader, requests = open_page(java_script_enabled=False), "reader@example.org", []
    page.on("request", lambda request: requests.append(request.url))

    page.goto("/")
    page.get_by_label("Your email address").fill(reader)
    page.get_by_text("Choose topics").click()
    page.get_by_label("Tools").check()
    page.get_by_role("button", name="Subscribe").click()
    page.goto(demo.inbox.wait_for(reader).link("confirm"))
    page.get_by_role("button", name="Confirm").click()
    assert "You follow Tools" in page.content()

    page.get_by_role("link", name="Change your choices").click()
    page.get_by_label("Weekly").check()
    page.get_by_label("Search cards").fill("mml")
    page.keyboard.press("Enter")
    page.get_by_label("MMLU").check()
    page.get_by_role("button", name="Save").click()
    page.get_by_text("Your choices are saved").wait_for()
    assert all(page.get_by_label(label).is_checked() for label in ("Weekly", "MMLU", "Tools"))
    page.get_by_role("button", name="Unsubscribe").click()
    page.get_by_role("heading", name="You are unsubscribed").wait_for()

    assert page.context.cookies() == []
    assert all(url.startswith(demo.site.links.base + "/") for url in requests)
