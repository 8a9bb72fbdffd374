"""What is looked at in the stored installation, and how its life goes on.

`record.py` runs both on the release, and the tests run them again after an upgrade.
"""

import re
from html import unescape

from tests.support.desk import Fields
from tests.upgrade.observing import UNPROMISED, cli, masked

PASSWORD = "an example password"
SETTINGS = {
    "newsletter": {"templates": "templates"},
    "ledger": {"url": None, "query": None, "watch": ["status", "risk"], "labels": {"risk": "data risk"}},
    "bounces": {"return_path": "bounces@example.org"},
}


def look(pack, kept):
    """All that can be read without changing anything."""

    def text_of(route, pattern):
        page = pack.web.get(route).raise_for_status().text
        return [unescape(found) for found in re.findall(pattern, page)]

    bearer = {"authorization": f"Bearer {kept['token']}"}
    # A digest's counts are looked at by the tests themselves, since they now include its roundups.
    digests = masked(cli(pack, "digest", "list", "--json").json(), {*UNPROMISED, "deliveries"})
    return {
        "digests": digests,
        "status": masked(cli(pack, "status", "--json").json(), {*UNPROMISED, "title"}),
        "subscribers": cli(pack, "subscribers", "export").out.splitlines(),
        "cards": cli(pack, "ledger", "export").json(),
        "scanned cards": pack.web.get("/api/v1/cards", headers=bearer).json(),
        "editors": cli(pack, "editors", "list", "--json").json(),
        "tokens": cli(pack, "tokens", "list", "--json").json(),
        "feed": text_of("/feed.atom", r"<id>(urn:[^<]+)"),
        "archive": text_of("/archive/1", r'<p class="small">(?!I want to get)([^<]+)</p>'),
        "facts": text_of("/cards/atlas", r"<dt>([^<]+</dt><dd>[^<]+)</dd>"),
        "caveats": text_of("/cards/atlas", r"<li>([^<]+)</li>"),
        "trust": text_of("/cards/beacon", r" · ([^<]*unchecked)"),
    }


def carry_on(pack, kept):
    """The next ten days. Returns the mail of each step: who got it, and what our own templates wrote."""
    steps, links = {}, kept["links"]

    def send(step):
        steps[step] = sorted(
            [mail.recipient, *re.findall(r"^(?:\||\[The Pack\]).*", f"{mail.subject}\n{mail.text}", re.M)]
            for mail in pack.send()
        )

    send("what was queued")
    assert "You are subscribed" in pack.web.post(links["confirm"]).text
    assert "subscribed again" in pack.web.post(links["undo"], data={"action": "undo"}).text
    assert pack.web.post(links["manage"], data={"cadence": "weekly"}).status_code == 303
    sign_in = {**Fields(pack.web.get("/desk/sign-in").text).values, "password": PASSWORD}
    assert pack.web.post("/desk/sign-in", data={**sign_in, "email": "editor@example.org"}).status_code == 303
    send("an unsubscribe is undone")
    cli(pack, "digest", "resume", 4)
    send("the paused digest is resumed")
    cli(pack, "digest", "retry", 1)
    cli(pack, "digest", "retry")
    send("failures are retried")
    cli(pack, "digest", "correct", 1, "beacon", "--note", "It is only Promising.", "--mail")
    send("an old item is corrected")
    cli(pack, "bounces", "ingest", pack.folder / "report.eml")
    pack.web.post(links["unsubscribe"]).raise_for_status()
    pack.clock.advance(days=3)
    send("the scheduled digest is due")
    cli(pack, "digest", "dismiss", "--undo", "gauge")
    cli(pack, "digest", "approve", "--yes")
    send("the draft is approved")
    pack.clock.advance(days=7)
    send("a week has passed")
    return {"mail": steps, "statuses": pack.statuses(), "news": pack.news()}
