"""Writing, reviewing and scheduling a digest, with the desk's script and without it."""

import pytest
from playwright.sync_api import expect

from notifier.editors import accounts, credentials
from tests.support.accessibility import faults_of
from tests.support.desk import add_editor
from tests.support.pack import EDITOR, serving
from tests.support.pictures import picture
from tests.support.samples import first_of

pytestmark = pytest.mark.slow

expect.set_options(timeout=15_000)

WRITER = "writer@example.org"
CHART = {"name": "chart.png", "mimeType": "image/png", "buffer": picture(size=(900, 300))}


@pytest.fixture
def sign_in(pack, browser):
    """Returns a function that opens the collecting draft, which has three items, in someone's own browser."""
    pack.configure(digest={"schedule": "friday 09:00"})
    add_editor(pack)
    add_editor(pack, WRITER, writer=True)
    for card_id in "ab":
        pack.change(card_id, "Solid")
    pack.change("d", "Solid")
    contexts, complaints = [], []
    with serving(pack) as base:

        def open_as(email, width=1280, **options):
            contexts.append(
                browser.new_context(base_url=base, viewport={"width": width, "height": 800}, **options)
            )
            page = contexts[-1].new_page()
            page.on("pageerror", lambda error: complaints.append(str(error)))
            page.on("console", lambda line: "Security Policy" in line.text and complaints.append(line.text))
            page.on("request", lambda request: request.url.startswith(base) or complaints.append(request.url))
            page.goto(pack.do(lambda tx: credentials.issue_link(tx, accounts.require(tx, email))))
            press(page, "Open the desk")
            return page

        yield open_as
        for context in contexts:
            context.close()
    assert complaints == []


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).click()


def order(pack):
    return "".join(item.card_id for item in pack.draft().items)


@pytest.mark.parametrize("width", first_of([360, 1280]))
def test_a_writer_composes_an_editor_reviews_and_the_digest_is_scheduled(pack, sign_in, width):
    page, faults = sign_in(WRITER, width), []
    mail, intro = page.frame_locator("iframe"), page.get_by_label("Intro", exact=True)
    intro.fill("A busy week")
    intro.evaluate("area => area.setSelectionRange(2, 7)")
    page.get_by_role("button", name="Bold").first.click()
    expect(mail.locator("strong", has_text="busy")).to_be_visible()

    intro.press("Control+End")
    page.get_by_role("button", name="Image").first.click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("file").set_input_files(CHART)
    dialog.get_by_role("button", name="Add the image").click()
    expect(dialog.get_by_role("alert")).to_contain_text("needs a description")
    faults += faults_of(page, "image-dialog")
    page.set_viewport_size({"width": width, "height": 800})
    dialog.get_by_label("What it shows").fill("A chart")
    page.keyboard.press("Enter")
    expect(mail.get_by_alt_text("A chart")).to_be_visible()

    page.get_by_label("Choose Card b").check()
    expect(page.get_by_text("1 chosen")).to_be_visible()
    press(page, "Move")
    expect(page.get_by_label("Heading", exact=True)).to_be_focused()
    page.keyboard.type("Tools")
    page.get_by_label("Feature a card that").fill("card c")
    page.keyboard.press("Enter")
    press(page, "Feature : Card c")
    page.get_by_label("A message for the editors").fill("Is it fair?")
    faults += faults_of(page, "writers-draft")
    press(page, "Ask the editors")

    desk = sign_in(EDITOR, width)
    expect(desk.locator("#review")).to_contain_text("Is it fair?")
    desk.get_by_text("Send it back").click()
    desk.get_by_label("What should change").fill("Add a closing")
    press(desk, "Send back with this message")
    page.reload()
    expect(page.locator("#review")).to_contain_text("Add a closing")
    page.get_by_label("Closing", exact=True).fill("Farewell")
    press(page, "Ask the editors")

    desk.reload()
    expect(desk.locator("#changes")).to_contain_text("The closing was edited")
    desk.get_by_label("Subject", exact=True).fill("This week")
    expect(desk.locator("#mail-subject")).to_have_text("This week")
    faults += faults_of(desk, "editors-draft")
    press(desk, "Approve for Friday 5 Jun, 09:00")
    expect(desk.get_by_text("Goes out in 4 days")).to_be_visible()
    approved = pack.newsletter.digests.get(1)
    assert ([one.heading for one in approved.sections], approved.closing, faults) == (
        ["Tools"],
        "Farewell",
        [],
    )
    assert [item.card_id for item in approved.items] == ["b", "d", "a", "c"]


def test_rows_move_by_keyboard_and_by_dragging_into_a_section(pack, sign_in):
    page = sign_in(EDITOR)
    page.get_by_role("button", name="Down: Card d").focus()
    for expected in ("adb", "abd"):
        with page.expect_navigation():
            page.keyboard.press("Enter")
        expect(page.get_by_role("button", name="Down: Card d")).to_be_focused()
        assert order(pack) == expected
    press(page, "Add a section")
    page.set_viewport_size({"width": 1280, "height": 1600})
    with page.expect_navigation():
        page.locator("[data-card=b] .grip").drag_to(page.locator(".part .rows"))
    assert [(item.card_id, item.news.section_id) for item in pack.draft().items] == [
        ("b", 1),
        ("a", 0),
        ("d", 0),
    ]


def test_on_a_phone_a_long_list_is_compact_and_a_hold_keeps_the_place(pack, sign_in):
    rows = [(f"n{number:02}", f"Benchmark number {number}") for number in range(59)]
    pack.sql("insert into cards (id, title, status) values (?, ?, 'Solid')", rows=rows)
    pack.scan()
    page = sign_in(EDITOR, 360)
    assert page.locator("#items").bounding_box()["height"] < 5000
    press(page, "Hold : Benchmark number 31")
    expect(page.locator("[data-card=n32]")).to_be_in_viewport()
    expect(page.get_by_role("status")).to_be_in_viewport()
    expect(page.get_by_role("status")).to_contain_text("Benchmark number 31")
    press(page, "Undo")
    expect(page.locator("[data-card=n31]")).to_be_in_viewport()


def test_a_half_typed_date_stops_no_button(pack, sign_in):
    page = sign_in(EDITOR)
    for button in ("Save and preview", "Approve for Friday 5 Jun, 09:00"):
        page.get_by_text("Approve for another time").click()
        page.get_by_label("Day and time").press_sequentially("06")
        page.get_by_text("Approve for another time").click()
        press(page, button)
    assert pack.digest(1).state == "approved"


def test_a_button_waits_for_the_save_on_its_way_and_approves_nothing_unseen(pack, sign_in):
    page, held = sign_in(EDITOR), []
    page.route("**/desk/draft", lambda route: held.append(route), times=1)
    with page.expect_request("**/desk/draft"):
        page.get_by_label("Intro", exact=True).fill("Unseen")
    page.get_by_role("button", name="Approve for Friday").click()
    held[0].continue_()
    expect(page.locator("#saving")).to_contain_text("not yet approved")
    assert pack.draft().intro == "Unseen"


def test_automatic_saving_never_replaces_a_colleagues_text(pack, sign_in):
    page = sign_in(EDITOR)
    pack.write(intro="Theirs")
    page.get_by_label("Intro", exact=True).fill("Mine")
    expect(page.locator("#saving")).to_contain_text("Someone else")
    press(page, "Save and preview")
    expect(page.locator("[data-theirs]")).to_contain_text("Theirs")
    assert pack.draft().intro == "Theirs"


def test_without_the_script_a_letter_is_written_with_an_image_and_addressed(pack, sign_in):
    page = sign_in(EDITOR, 360, java_script_enabled=False)
    press(page, "New draft")
    page.get_by_label("Subject", exact=True).fill("Hello")
    page.get_by_label("Intro", exact=True).fill("Dear all")
    page.get_by_text("Add an image", exact=True).click()
    page.get_by_label("A PNG").set_input_files(CHART)
    page.get_by_label("What it shows").fill("A chart")
    press(page, "Add the image")
    expect(page.frame_locator("iframe").get_by_alt_text("A chart")).to_be_visible()
    page.get_by_text("It goes to everyone").click()
    page.get_by_label("Safety").check()
    press(page, "Save who gets it")
    press(page, "Approve for Friday 5 Jun, 09:00")
    assert (pack.digest(2).topics, pack.digest(2).state) == (["Safety"], "approved")
