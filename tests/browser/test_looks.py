"""Readers' pages and mail with a brand and in other languages. NOTIFIER_SCREENSHOTS keeps pictures."""

import re
from pathlib import Path

import pytest

from notifier.core.language.words import Words
from tests.support import looks
from tests.support.accessibility import faults_of
from tests.support.catalogues import web_server
from tests.support.pack import ANN, BOB, serving
from tests.support.threads import aside

pytestmark = pytest.mark.slow


def test_a_german_reader_goes_from_signup_to_erasing(pack, browser):
    looks.with_brand(pack, language="de", noun={"one": "Vorschlag", "other": "Vorschläge"})
    _, faults = Words("de").gettext, []
    with serving(pack) as base, browser.new_context() as context:
        page = context.new_page()

        def check(name):
            faults.extend(faults_of(page, f"de-{name}"))

        def press(name, role="button"):
            with page.expect_navigation():
                page.get_by_role(role, name=name, exact=True).click()
            check(name)

        page.goto(base)
        check("home")
        assert page.locator("header img").evaluate("logo => logo.naturalWidth") == 330
        press("Vorschläge", "link")
        page.get_by_role("checkbox").first.check()
        page.get_by_label(_("Your email address")).fill(BOB)
        press(_("Follow"))
        page.goto(aside(pack.send)[0].link("confirm"))
        check("confirm")
        press(_("Confirm"))
        [digest] = [mail for mail in aside(pack.announce) if mail.recipient == BOB]
        assert digest.subject == "Card a ist jetzt Solid"
        page.goto(digest.link("manage"))
        for button in ("Pause", "Unsubscribe", "Undo"):
            press(_(button))
        page.goto(digest.link("manage"))
        press(_("Erase everything"))
        press(_("Yes, erase everything"))
    assert (faults, pack.subscriber(BOB)) == ([], None)


def test_a_right_to_left_layout_holds(empty, browser):
    looks.with_brand(empty)
    looks.in_pseudo_language(empty)
    with serving(empty) as base, browser.new_context() as context:
        aside(looks.publish_a_rich_digest, empty)
        page, faults = context.new_page(), []
        for route in ("", "/archive/1", "/cards", "/cards/1", "/feeds"):
            page.goto(base + route)
            faults += faults_of(page, f"rtl{route}")
            logo = page.locator("header img").bounding_box()
            assert logo["x"] + logo["width"] / 2 > 160
        page.goto("about:blank")
        page.set_content(empty.relay.mails[0].html_with_images)
        faults += faults_of(page, "rtl-digest")
        assert page.locator("img").bounding_box()["x"] > 100
    assert faults == []


@pytest.mark.parametrize("width", [360, 600])
def test_a_flood_of_scores_is_a_short_mail(empty, browser, width):
    looks.flood_of_scores(empty, cards=30)
    with browser.new_context(viewport={"width": width, "height": 600}) as context:
        page = context.new_page()
        page.set_content(aside(empty.publish)[ANN].html)
        assert page.evaluate("document.documentElement.scrollHeight") <= 2250
        assert faults_of(page, "flood") == []


def test_a_long_topic_stays_on_a_phones_screen_and_enter_follows_what_was_ticked(pack, browser):
    topic = "Donaudampfschifffahrtsgesellschaftskapitänsmützenverordnung"
    pack.change("a", topic=topic)
    with serving(pack) as base, browser.new_context() as context:
        page, faults = context.new_page(), []
        for route in (
            "/",
            "/cards/a",
            "/feeds",
            pack.link("manage", ANN).removeprefix(base),
            f"/cards?topic={topic}",
        ):
            page.goto(base + route)
            page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
            page.evaluate("document.querySelector('[value=some]')?.click()")
            faults += faults_of(page, "long-topic")
        page.get_by_label("Follow Card a").check()
        page.get_by_label("Your email address").fill(BOB)
        page.keyboard.press("Enter")
        page.wait_for_url("**/subscribe")
    assert (faults, pack.newsletter.subscribers.get(BOB).cards) == ([], ["a"])


def test_the_manuals_snippet_shows_the_latest_digests_on_another_site(pack, browser):
    manual = (Path(__file__).parents[2] / "docs/subscribers.md").read_text("utf-8")
    [snippet] = re.findall(r'```html\n(<ul id="digests">.*?)```', manual, re.DOTALL)
    aside(pack.announce, "a")
    aside(pack.announce, "b")
    with serving(pack) as base, web_server() as own_site, browser.new_context() as context:
        own_site.serve(snippet.replace("https://example.org/pack", base), **{"Content-Type": "text/html"})
        page = context.new_page()
        page.goto(own_site.url)
        page.get_by_role("link").first.wait_for()
        assert page.get_by_role("link").all_inner_texts() == ["Card b is now Solid", "Card a is now Solid"]
