"""What we know of the exports of other tools, and of our own. Columns are given by their `column_name`."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from notifier.domain.states import Status

# In the order of preference.
ADDRESS_NAMES = (
    "email", "email_address", "e_mail", "e_mail_address", "emailaddress", "subscriber_email", "emails",
    "mail",
)  # fmt: skip
# Mailchimp has no status column. It puts each status into a file of its own, with one of these.
WHOLE_FILE = {"clean_time": Status.BOUNCED, "unsub_time": Status.UNSUBSCRIBED}


@dataclass(frozen=True)
class Layout:
    name: str
    # A table with all of these has this layout.
    marks: str = ""
    # The tool's own columns that say nothing about consent, whatever their names or values suggest.
    harmless: str = ""
    # A column named "status" is the list owner's own.
    custom_status: bool = False
    statuses: Mapping[str, str] = field(default_factory=dict)
    warning: str = ""


OURS = Layout("Pack Notifier", "status cadence consented_at")
PLAIN = Layout("plain list")
_LAYOUTS = (
    OURS,
    Layout(
        "Mailchimp",
        "optin_time",
        "member_rating optin_ip confirm_ip latitude longitude gmtoff dstoff timezone cc region last_changed "
        "leid euid unsub_campaign_title unsub_campaign_id unsub_reason unsub_reason_other "
        "clean_campaign_title clean_campaign_id",
        custom_status=True,
    ),
    Layout(
        "Substack", "email_disabled", "active_subscription expiry plan first_payment_at", custom_status=True
    ),
    Layout(
        "Buttondown",
        "subscriber_type",
        "source creation_date churn_date last_open_date last_click_date",
        custom_status=True,
        # These are states of payment.
        statuses=dict.fromkeys(("churned", "churning", "paused", "past due"), Status.ACTIVE),
    ),
    Layout(
        "Ghost",
        "subscribed_to_emails",
        "complimentary_plan stripe_customer_id tiers",
        custom_status=True,
        warning="A Ghost export does not say who bounced or complained. "
        "In Ghost, filter out the members whose email is disabled, and export again.",
    ),
    Layout(
        "listmonk",
        "uuid attributes status",
        "attributes",
        warning="In a listmonk export, people who left can still read `enabled`. "
        "It must be of one list, filtered to confirmed subscriptions.",
    ),
    Layout("beehiiv", "tier status", "tier"),
    Layout("Kit", "first_name created_at status", "created_at"),
    Layout("MailerLite", "subscriber sent opens clicks", "sent opens clicks location"),
    Layout(
        "Shopify",
        "accepts_email_marketing total_orders",
        "accepts_sms_marketing total_orders total_spent tax_exempt",
    ),
)


def layout_of(names: Collection[str]) -> Layout:
    """The layout of a table with these columns."""
    return next((one for one in _LAYOUTS if all(mark in names for mark in one.marks.split())), PLAIN)
