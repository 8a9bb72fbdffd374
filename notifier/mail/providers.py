"""What each mail provider needs so that it adds no tracking of its own."""

import json

from notifier.config.settings import Smtp

# What no header can switch off.
SWITCH_OFF = {
    "ses": "In the configuration set, publish no open or click events, and turn off "
    "engagement metrics in Virtual Deliverability Manager.",
    "postmark": "Turn off server-wide open tracking, which overrides our header, and ask Postmark "
    "to let you manage unsubscribes, or it adds its own link.",
}

_SENDGRID_FILTERS = ("clicktrack", "opentrack", "subscriptiontrack", "ganalytics")


def provider_headers(smtp: Smtp, *, bulk: bool) -> list[tuple[str, str]]:
    match smtp.provider:
        case "ses" if smtp.ses_configuration_set:
            return [("X-SES-CONFIGURATION-SET", smtp.ses_configuration_set)]
        case "postmark":
            stream = [("X-PM-Message-Stream", smtp.postmark_stream)] if bulk else []
            return [
                ("X-PM-TrackOpens", "false"),
                ("X-PM-TrackLinks", "None"),
                ("X-PM-KeepID", "true"),
                *stream,
            ]
        case "mailgun":
            return [(f"X-Mailgun-Track{what}", "no") for what in ("", "-Clicks", "-Opens")]
        case "sendgrid":
            filters = {name: {"settings": {"enable": 0}} for name in _SENDGRID_FILTERS}
            return [("X-SMTPAPI", json.dumps({"filters": filters}))]
    return []
