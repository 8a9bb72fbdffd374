"""The button that a form gains during a flood. It needs no script, cookie or third party.

It stops whatever posts without reading the answer. Its ticket is good for one address, for up to an hour.
"""

from starlette.responses import Response

from notifier.core import addresses
from notifier.site import Site
from notifier.subscribers.floods import Asker
from notifier.web.pages import Pages
from notifier.web.request_parts import Form

# The fields that go on to the second step, besides the address.
# The field "redirect" does not: our pages' policy lets no form lead to another site.
_CARRIED = ("cadence", "topic", "card")
_HALF_HOUR = 1800


def asker(site: Site, form: Form, client: str) -> Asker:
    """Returns who has posted this form, and whether it has a valid ticket from the second step."""
    now = _half_hour(site)
    valid = (f"{form['email']} {half_hour}" for half_hour in (now, now - 1))
    has_ticket = any(site.keys.verify("second step", signed, form["ticket"]) for signed in valid)
    return Asker(client, has_ticket)


def page(site: Site, pages: Pages, route: str, form: Form) -> Response:
    """Returns the page whose button posts the form to `route` again, with a ticket.

    Its status is 429, so that a program which posts the form does not take it for a success.
    Raises InvalidInput if the form's address is not valid.
    """
    email = addresses.parse(form["email"])
    fields = [(name, value) for name in _CARRIED for value in form.all(name)]
    ticket = site.keys.sign("second step", f"{email} {_half_hour(site)}")
    return pages.show(
        "second_step", 429, route=route, email=email, fields=[("email", email), *fields, ("ticket", ticket)]
    )


def _half_hour(site: Site) -> int:
    return int(site.clock().timestamp()) // _HALF_HOUR
