"""Mail providers. All that we know of one is in its own file: its relay, its headers and its webhook."""

from notifier.delivery.providers.mailgun import Mailgun
from notifier.delivery.providers.microsoft365 import Microsoft365
from notifier.delivery.providers.plain_relay import Provider
from notifier.delivery.providers.postmark import Postmark
from notifier.delivery.providers.sendgrid import SendGrid
from notifier.delivery.providers.ses import Ses

# By the names in `core.states.ProviderName`.
WITH_HOOKS = {
    "ses": Ses(),
    "postmark": Postmark(),
    "mailgun": Mailgun(),
    "sendgrid": SendGrid(),
}
PROVIDERS = {"none": Provider(), **WITH_HOOKS, "microsoft365": Microsoft365()}
