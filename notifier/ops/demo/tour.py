"""`demo --once`: one reader's way from signup to leaving, over real HTTP and SMTP."""

from itertools import count
from textwrap import indent

from notifier.core.errors import NotifierError
from notifier.core.states import Status
from notifier.ops.api_client import client_for
from notifier.ops.demo.demo_environment import Environment
from notifier.ops.demo.inbox import Mail

READER = "new-reader@example.org"


def walk(demo: Environment) -> None:
    """Plays and prints each step. Raises NotifierError if one does not have its effect."""
    numbers = count(1)

    def step(text: str) -> None:
        print(f"{next(numbers)}. {text}")

    status = _post(demo.site.links.url("/subscribe"), {"email": READER})
    step(f"Signup: {READER} fills in the form (HTTP {status}).")
    confirmation = demo.inbox.wait_for(READER)
    _show(confirmation)

    status = _post(confirmation.link("confirm"), {})
    step(f"Confirm: they open the link and press the button (HTTP {status}).")
    _expect(demo, Status.ACTIVE)

    step(f"Card change: {demo.make_news()}")
    waiting = demo.news.digests.draft()
    demo.news.digests.approve(waiting.fingerprint)
    step(f'Approve: an editor approves "{waiting.subject}".')

    digest = demo.inbox.wait_for(READER, 2)
    step("Send: the digest is released and arrives over SMTP.")
    _show(digest)

    status = _post(digest.message["List-Unsubscribe"].strip("<>"), {"List-Unsubscribe": "One-Click"})
    _expect(demo, Status.UNSUBSCRIBED)
    step(f"Unsubscribe: one click in the mail client (HTTP {status}), and {READER} is unsubscribed.")
    print("\nDone. No mail left this machine. Run `notifier demo` to try it in a browser.")


def _post(url: str, fields: dict[str, str]) -> int:
    with client_for(url, timeout=30) as client:
        return client.post(url, data=fields).raise_for_status().status_code


def _show(mail: Mail) -> None:
    names = ("From", "To", "Subject", "List-Unsubscribe", "List-Unsubscribe-Post")
    headers = "".join(f"{name}: {mail.message[name]}\n" for name in names if name in mail.message)
    print("\n" + indent(f"{headers}\n{mail.text}", "   | ", lambda _: True))


def _expect(demo: Environment, status: Status) -> None:
    if demo.news.subscribers.get(READER).status != status:
        raise NotifierError(f"The demo's reader should be {status} now, and is not.", "This is a bug.")
