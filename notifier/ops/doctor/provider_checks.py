"""Checks the settings against what we know of the relay's provider. It makes no connection."""

from collections.abc import Iterator

from notifier.config.relay_hosts import optional_tracker_at, provider_at, tracker_at
from notifier.config.settings import Hooks, Settings, Smtp
from notifier.delivery.providers import PROVIDERS, WITH_HOOKS
from notifier.ops.doctor.findings import Finding, fail, warn


def check(settings: Settings) -> Iterator[Finding]:
    """Yields what is wrong or is left to do at the provider, and nothing for a relay that we do not know."""
    smtp = settings.smtp
    provider = PROVIDERS[smtp.provider]
    if finding := _tracking(smtp):
        yield finding
    if advice := provider.host_advice(smtp.host):
        yield fail("Provider", f"{smtp.host} is not meant for newsletters.", advice)
    if _has_a_hook(settings.hooks) and smtp.provider not in WITH_HOOKS:
        yield fail(
            "Provider",
            "A webhook is set up, but our mail lacks the mark by which its events name a mail of ours, "
            "so complaints may be ignored.",
            "Set smtp.provider to the provider that your relay hands mail to, or remove [hooks].",
        )
    if provider.copies_advice:
        yield warn("Provider", f"{provider.company} keeps a copy of each mail.", provider.copies_advice)
    yield from _limits(smtp)


def _tracking(smtp: Smtp) -> Finding | None:
    """Returns why this relay may track readers, or None if we know of no such risk."""
    if company := tracker_at(smtp.host):
        return fail(
            "Tracking",
            f"{company} rewrites links to track readers, and no header switches that off. "
            "Our mail and pages promise that there is no tracking.",
            "Use another relay.",
        )
    if company := optional_tracker_at(smtp.host):
        return warn(
            "Tracking",
            f"{company} tracks readers if your account is set to, which we cannot see or overrule.",
            "Switch off open and click tracking there, and check with `notifier doctor --received FILE`.",
        )
    runs_it = provider_at(smtp.host)
    if runs_it not in ("none", smtp.provider):
        return fail(
            "Tracking",
            f'{smtp.host} is run by {PROVIDERS[runs_it].company}, but smtp.provider is "{smtp.provider}", '
            "so our mail lacks whatever headers that relay needs.",
            "Remove smtp.provider, which then follows from the host.",
        )
    if advice := PROVIDERS[smtp.provider].tracking_advice:
        return warn("Tracking", "No header can switch off all of this provider's tracking.", advice)
    return None


def _has_a_hook(hooks: Hooks) -> bool:
    return any((hooks.password, hooks.mailgun_signing_key, hooks.sendgrid_public_key))


def _limits(smtp: Smtp) -> Iterator[Finding]:
    provider = PROVIDERS[smtp.provider]
    for key, most in provider.limits:
        # A limit of 0 is none.
        if not 0 < getattr(smtp, key) <= most:
            cause = f"smtp.{key} allows more than {provider.company} does."
            yield warn("Provider", cause, f"Set it to {most} or less.")
