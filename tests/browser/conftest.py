import re

import pytest
from playwright.sync_api import sync_playwright

from notifier.ops.demo.demo_environment import Environment
from tests.support.servers import program


@pytest.fixture(scope="module")
def browser():
    path = program("chromium", "chromium")
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=path, args=["--disable-quic"])
        yield chromium
        chromium.close()


@pytest.fixture
def demo(browser):
    with Environment(port=0) as running:
        running.sign_in_link = re.search(r"http\S+/enter/\S+", running.welcome())[0]
        yield running


@pytest.fixture
def open_page(browser, demo):
    contexts, complaints = [], []

    def new(**options):
        contexts.append(browser.new_context(base_url=demo.site.links.base, **options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: complaints.append(str(error)))
        page.on(
            "console", lambda line: "Content Security Policy" in line.text and complaints.append(line.text)
        )
        return page

    yield new
    for context in contexts:
        context.close()
    assert complaints == []
