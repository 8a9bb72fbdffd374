"""Who may get each kind of mail, by their status at the moment of sending."""

import pytest

from notifier.core.states import CancelReason, DeliveryState, Status
from notifier.delivery.sending.eligibility import Stopped, check_consent
from notifier.mail import mail_kinds

READER = "reader@example.org"
NO_CONSENT = Stopped(CancelReason.NO_CONSENT)
NEWS = [mail_kinds.DigestMail(), mail_kinds.RoundupMail(), mail_kinds.WelcomeMail()]
CORRECTION = mail_kinds.CorrectionMail(correction=1)
ASKED_FOR = [mail_kinds.ManageMail(), mail_kinds.DataMail()]
FOR_SUBSCRIBERS = [*NEWS, CORRECTION, *ASKED_FOR]
FOR_ANYONE = [mail_kinds.ConfirmMail(signup="token"), mail_kinds.AccountMail(link="sealed")]


@pytest.mark.parametrize("mail", FOR_SUBSCRIBERS)
def test_an_active_reader_may_get_every_kind(mail):
    assert check_consent(mail, READER, Status.ACTIVE) is None


@pytest.mark.parametrize("mail", FOR_SUBSCRIBERS)
@pytest.mark.parametrize("status", [Status.BOUNCED, Status.COMPLAINED, None])
def test_suppressed_and_unknown_addresses_get_no_mail_for_subscribers(mail, status):
    assert check_consent(mail, READER, status) == NO_CONSENT


@pytest.mark.parametrize("mail", [*NEWS, CORRECTION])
def test_a_leaver_gets_no_list_mail(mail):
    assert check_consent(mail, READER, Status.UNSUBSCRIBED) == NO_CONSENT


@pytest.mark.parametrize("mail", ASKED_FOR)
def test_a_leaver_gets_what_they_ask_for(mail):
    assert check_consent(mail, READER, Status.UNSUBSCRIBED) is None


@pytest.mark.parametrize("mail", NEWS)
def test_news_for_a_paused_reader_is_put_aside(mail):
    assert check_consent(mail, READER, Status.PAUSED) == Stopped(CancelReason.READER_PAUSED)


@pytest.mark.parametrize("mail", [CORRECTION, *ASKED_FOR])
def test_a_paused_reader_gets_corrections_and_what_they_ask_for(mail):
    assert check_consent(mail, READER, Status.PAUSED) is None


@pytest.mark.parametrize("mail", FOR_ANYONE)
def test_mail_that_rests_on_a_signup_or_an_account_needs_no_subscriber(mail):
    assert check_consent(mail, READER, None) is None


@pytest.mark.parametrize("mail", [*FOR_SUBSCRIBERS, *FOR_ANYONE])
@pytest.mark.parametrize("status", [Status.ACTIVE, Status.PAUSED, None])
def test_an_erased_address_gets_nothing(mail, status):
    assert check_consent(mail, "", status) == NO_CONSENT


def test_stopped_mail_is_cancelled_only_with_a_reason():
    assert NO_CONSENT.state is DeliveryState.CANCELLED
    assert Stopped(reason=None).state is DeliveryState.PAUSED
