"""What we know of the exports of other tools, and of our own. Columns are given by their `column_name`."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from notifier.core.states import Status

# In the order of preference.
ADDRESS_NAMES = (
    "email", "email_address", "e_mail", "e_mail_address", "emailaddress", "subscriber_email", "emails",
    "mail",
)  # fmt: skip
# Mailchimp has no status column. It puts each status into a file of its own, with one of these.
WHOLE_FILE = {"clean_time": Status.BOUNCED, "unsub_time": Status.UNSUBSCRIBED}
CONSENT_TIMES = ("consented_at", "confirm_time", "confirmed_at", "optin_time", "subscription_date")
# What a reader chose, and what else our own export keeps.
CHOICES = ("topics", "cards", "cadence")
OUR_DETAILS = ("paused_until", "consent_source", "consent_wording")

_CAMPAIGN = "utm_source utm_medium utm_campaign utm_term utm_content"


@dataclass(frozen=True)
class Layout:
    """The columns of one tool's export. Names are separated by spaces."""

    name: str
    # A table with all of these has this layout.
    marks: str = ""
    # The tool's own columns that say nothing about who is in or out.
    harmless: str = ""
    # The tool's status column. In an export without one, a column of that name is the list owner's own.
    status: str = ""
    statuses: Mapping[str, str] = field(default_factory=dict)
    # It keeps its date when someone has come back.
    left_at: str = ""
    # For an export that does not show who left: what it lacks, and how to filter it in the tool.
    blind_spot: str = ""


PLAIN = Layout("plain list")
OURS = Layout("Pack Notifier", marks="status cadence consented_at", status="status", left_at="left_at")
_LAYOUTS = (
    OURS,
    Layout(
        "Mailchimp",
        marks="optin_time",
        harmless="birthday email_type member_rating optin_ip confirm_ip latitude longitude gmtoff dstoff "
        "timezone cc region last_changed leid euid notes tags source unsub_campaign_title unsub_campaign_id "
        "unsub_reason unsub_reason_other clean_campaign_title clean_campaign_id",
    ),
    Layout(
        "Substack",
        marks="email_disabled",
        harmless="active_subscription expiry plan created_at first_payment_at",
    ),
    Layout(
        "Buttondown",
        marks="subscriber_type",
        harmless="id secondary_id notes metadata tags source referrer_url referral_code ip_address "
        "risk_score stripe_customer_id creation_date upgrade_date churn_date last_open_date last_click_date "
        f"unsubscription_reason {_CAMPAIGN}",
        status="subscriber_type",
        # These are states of payment.
        statuses=dict.fromkeys(("churned", "churning", "paused", "past due"), Status.ACTIVE),
        left_at="unsubscription_date",
    ),
    Layout(
        "Ghost",
        marks="subscribed_to_emails",
        harmless="id note complimentary_plan stripe_customer_id created_at labels tiers",
        blind_spot="A Ghost export does not say who bounced or complained. "
        "In Ghost, the members whose email is disabled must be filtered out before exporting.",
    ),
    Layout(
        "listmonk",
        marks="uuid attributes status",
        harmless="uuid attributes created_at updated_at",
        status="status",
        blind_spot='In a listmonk export, people who left can still read "enabled". '
        "It must be of one list, filtered to confirmed subscriptions.",
    ),
    Layout(
        "beehiiv",
        marks="tier status",
        harmless="subscriber_id api_subscription_id tier tags created_at updated_at channel referring_url "
        f"referring_site referral_code stripe_customer_id {_CAMPAIGN}",
        status="status",
    ),
    Layout(
        "Kit",
        marks="first_name created_at status",
        harmless=f"created_at tags referrer {_CAMPAIGN}",
        status="status",
    ),
    Layout(
        "MailerLite",
        marks="subscriber sent opens clicks",
        harmless="sent opens clicks location",
        blind_spot="A MailerLite export does not say who left. It must be of the active subscribers alone.",
    ),
    Layout(
        "Shopify",
        marks="accepts_email_marketing total_orders",
        harmless="customer_id accepts_sms_marketing total_orders total_spent tax_exempt note tags address1 "
        "address2 province province_code country_code default_address_company default_address_address1 "
        "default_address_address2 default_address_city default_address_province_code "
        "default_address_country_code default_address_zip default_address_phone",
    ),
)


def layout_of(names: Collection[str]) -> Layout:
    """Returns the layout of a table with these columns, or PLAIN if it is no export that we know."""
    for layout in _LAYOUTS:
        if all(mark in names for mark in layout.marks.split()):
            return layout
    return PLAIN
