import pytest

from tests.support.servers import Postfix, wait_until
from tests.upgrade.observing import cli

pytestmark = pytest.mark.slow

MISTAKES = {
    "Relay access denied": "mynetworks = 192.0.2.1\nsmtpd_relay_restrictions = reject_unauth_destination",
    "User unknown": "relay_domains = example.org\nrelay_recipient_maps = inline:{nobody@example.org=1}",
    "Zonk": "smtpd_end_of_data_restrictions = check_sender_access static:{552 5.2.2 Zonk}",
}


@pytest.mark.rehearsal
def test_a_postfix_that_is_misconfigured_in_three_ways_and_then_mended_loses_nothing(pack):
    everyone = len(pack.crowd(39)) + 1
    # Each is a new server. A hold tries only one mail, which a restart on the same port could swallow.
    for card, (words, mistake) in zip("abc", MISTAKES.items(), strict=True):
        with Postfix(pack.smtp.port, mistake) as postfix:
            pack.configure(smtp={"port": postfix.port})
            pack.queue(card)
            assert words in cli(pack, "send", code=1).err
    with Postfix(pack.smtp.port) as postfix:
        pack.configure(smtp={"port": postfix.port})
        cli(pack, "send")
        wait_until(lambda: len(pack.relay.mails) >= 3 * everyone)
    assert len({(mail.recipient, mail.subject) for mail in pack.relay.mails}) == len(pack.relay.mails)
    assert (len(pack.readers()), pack.dump()["bounces"], pack.problems()) == (everyone, [], {})
