"""An editor at the desk, without a browser: reads a page's form and posts it back as a browser would."""

from html.parser import HTMLParser

from starlette.testclient import TestClient

from notifier.editors import accounts, credentials
from notifier.store.models import Editor
from notifier.web.desk.desk_access import COOKIE, csrf_token
from tests.support.pack import EDITOR
from tests.support.shortcuts import web_app


class Fields(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.values, self._area, self._select = {}, None, None
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        attributes = dict(attrs)
        if tag == "textarea":
            self._area = attributes["name"]
        elif tag == "select":
            self._select = attributes["name"]
        elif tag == "option" and (self._select not in self.values or "selected" in attributes):
            self.values[self._select] = attributes.get("value", "")
        elif tag == "input" and (
            attributes.get("type") not in ("checkbox", "radio") or "checked" in attributes
        ):
            name, value = attributes["name"], attributes.get("value", "")
            earlier = self.values.get(name)
            repeated = earlier is not None and name.removeprefix("was:") in (
                "item",
                "topic",
                "card",
                "shown",
                "request",
            )
            self.values[name] = (
                [*([earlier] if isinstance(earlier, str) else earlier), value] if repeated else value
            )

    def handle_data(self, data):
        if self._area:
            self.values[self._area] = data.removeprefix("\n").replace("\n", "\r\n")

    def handle_endtag(self, tag):
        self._area = None


def add_editor(pack, email=EDITOR, admin=True, writer=False):
    """Without a usable password, which would take argon2 a while to hash."""
    pack.do(
        lambda tx: tx.add(
            Editor(email=email, password_hash="none", admin=admin and not writer, writer=writer)
        )
    )


def visitor(pack, address="192.0.2.1"):
    """A browser of its own that is not signed in. It follows redirects."""
    return TestClient(web_app(pack.site), base_url="https://example.org", client=(address, 1234))


def submit(web, route, **typed):
    """Opens a page, and posts its form back to it."""
    return web.post(route, data={**Fields(web.get(route).text).values, **typed})


class Desk:
    def __init__(self, pack, email=EDITOR, admin=True, writer=False):
        if not pack.get(accounts.find, email):
            add_editor(pack, email, admin, writer)
        session = pack.do(lambda tx: credentials.start_session(tx, accounts.require(tx, email)))
        self.csrf = csrf_token(pack.site, session)
        self.client = TestClient(
            web_app(pack.site), base_url="https://example.org", cookies={COOKIE: session}
        )

    def get(self, route):
        return self.client.get(f"/desk{route}")

    def form(self, route="/draft"):
        return Fields(self.get(route).text).values

    def post(self, route, fields=None, files=None, **more):
        return self.client.post(
            f"/desk{route}", data={"csrf": self.csrf, **(fields or {}), **more}, files=files
        )

    def press(self, action, route="/draft", **typed):
        return self.post(route, {**self.form(route), **typed, "action": action})

    def press_on(self, page, action, **typed):
        """Presses a button of a page that is open already."""
        route = page.url.path.removeprefix("/desk")
        return self.post(route, {**Fields(page.text).values, **typed, "action": action})
