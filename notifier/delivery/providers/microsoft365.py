"""Microsoft 365, where we sign in to a mailbox and send as its owner."""

from notifier.delivery.providers.plain_relay import Provider


class Microsoft365(Provider):
    """It adds no tracking and has no hook. Its reports arrive as mail in the mailbox that sends."""

    company = "Microsoft"
    limits = (("per_minute", 30), ("per_day", 10_000), ("connections", 3))
    sign_in_advice = "Fill in [smtp.oauth], since Microsoft is retiring passwords for SMTP."
    copies_advice = (
        "Give the mailbox a retention policy that empties Sent Items. Erasing a reader does not reach "
        "those copies, and a full mailbox cannot send."
    )

    def host(self, region: str) -> str:
        return "smtp.office365.com"
