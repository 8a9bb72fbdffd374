"""Every page and mail in English, the desk's too."""

import pytest

from tests.support.accessibility import faults_of

pytestmark = pytest.mark.slow


def visit_everything(page, demo):
    """Yields a name each time the page shows something new."""

    def go(name, route):
        page.goto(route)
        return name

    def press(name, button):
        with page.expect_navigation():
            page.get_by_role("button", name=button).first.click()
        return name

    yield go("archive-empty", "/archive")
    yield go("inbox-empty", "/inbox")
    yield go("sign-in", "/desk/sign-in")
    yield go("enter", demo.sign_in_link)
    yield press("draft", "Open the desk")
    for route in (
        "digests",
        "cards",
        "cards/helm-safety",
        "new-card",
        "subscribers",
        "subscribers/import",
        "mail",
        "texts",
        "drafts/2",
        "tokens",
    ):
        yield go(f"desk-{route}", f"/desk/{route}")
    page.get_by_label("Name").fill("site")
    yield press("token-refused", "Make the token")
    page.get_by_role("checkbox").first.check()
    yield press("token-made", "Make the token")
    page.goto("/desk/subscribers/import")
    page.get_by_label("File").set_input_files(
        {"name": "l.csv", "mimeType": "text/csv", "buffer": b"email,Tier\na@b.org,A\nx,A"}
    )
    page.get_by_label("I attest").check()
    yield press("import-report", "Dry run")
    page.goto("/desk/draft")
    demo.make_news()
    yield press("draft-stale", "Approve and send")
    press("", "Dismiss : TruthfulQA")
    press("", "Hold : MMLU")
    yield press("approved", "Approve and send")
    press("", "Send without waiting")
    digest = demo.inbox.wait_for("everything@example.org")
    page.locator("[data-state=sent]").wait_for()
    yield go("digest-sent", "/desk/digests/1")
    yield go("correct", "/desk/digests/1/correct?card=helm-safety")
    page.get_by_label("What was wrong").fill("The scores are *sample* data.")
    yield press("corrected", "Publish the note")
    yield go("edit-text", "/desk/digests/1/text")
    page.goto("/desk/draft")
    yield press("draft-empty", "Dismiss : MMLU")
    for route in ("", "digests", "subscribers/1", "audit"):
        yield go(f"desk-{route}-later", f"/desk/{route}")

    for route in (
        "archive",
        "archive/1",
        "cards/helm-safety",
        "cards/lm-evaluation-harness",
        "cards",
        "feeds",
        "privacy",
        "manage",
    ):
        yield go(route, f"/{route}")
    for route in ("inbox", "inbox/1", "nowhere", "confirm/cut", "unsubscribe/cut", "unsubscribe/sample"):
        yield go(route, f"/{route}")
    yield go("roundup", f"/roundup/1-1/{demo.site.keys.sign('roundup', '1-1')}")
    yield go("home", "/")
    page.get_by_label("Your email address").fill("nonsense")
    page.get_by_text("Choose topics").click()
    page.get_by_label("Safety").first.check()
    yield press("home-refused", "Subscribe")
    page.get_by_label("Your email address").fill("reader@gmial.com")
    yield press("requested", "Subscribe")
    yield go("confirm", demo.inbox.wait_for("reader@gmial.com").link("confirm"))
    yield press("confirmed", "Confirm")
    yield go("manage-search", digest.link("manage") + "?q=bench")
    yield press("manage-paused", "Pause")
    yield go("unsubscribe", digest.link("unsubscribe"))
    yield press("unsubscribed", "Unsubscribe")
    yield press("undone", "Undo")
    page.goto(digest.link("manage"))
    yield press("erase", "Erase everything")
    yield press("erased", "Yes, erase")

    page.goto("about:blank")
    mails = {mail.kind: mail.for_nobody().html for mail in demo.site.templates.render_samples()}
    for kind, html in {**mails, "digest": digest.html}.items():
        page.set_content(html)
        yield f"mail-{kind}"


def test_no_page_or_mail_breaks_wcag_or_overflows(demo, open_page):
    page = open_page()
    assert [fault for name in visit_everything(page, demo) for fault in faults_of(page, name)] == []
