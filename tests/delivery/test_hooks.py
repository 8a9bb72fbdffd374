import hmac
import json
import re
from base64 import b64encode

import pytest
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from notifier.subscribers import suppression
from tests.support.databases import done_once
from tests.support.desk import Desk
from tests.support.pack import ANN, BOB

TOPIC = "arn:aws:sns:eu-west-1:123456789012:bounces"
KEY = ec.generate_private_key(ec.SECP256R1())
REPLIES = {
    "dead": ("5.1.1", "550 User unknown"),
    "full": ("5.2.2", "552 Mailbox full"),
    "policy": ("5.7.1", "550 Spam"),
    "expired": ("4.4.7", "554 4.4.7 Message expired: unable to deliver in 840 minutes.<421 4.7.0 Try later>"),
}


def mark_of(pack, recipient=ANN):
    """The mark of the newest mail to this reader, whichever provider is configured."""
    theirs = [delivery for delivery in pack.deliveries() if delivery.recipient == recipient]
    return pack.site.keys.return_tag(theirs[-1].token) if theirs else ""


def ses(pack, what, secret, names=None, **envelope):
    if what == "complaint":
        event = {"complaint": {"feedbackId": "f", "complainedRecipients": [{"emailAddress": ANN}]}}
    else:
        person = {
            "emailAddress": f"Ann <{ANN}>",
            "status": REPLIES[what][0],
            "diagnosticCode": REPLIES[what][1],
        }
        kind = "Transient" if what == "full" else "Permanent"
        event = {"bounce": {"feedbackId": "f", "bounceType": kind, "bouncedRecipients": [person]}}
    if names is None:
        names = {"tags": {"packmail": [mark_of(pack)]}}
    message = json.dumps({**event, "mail": {"messageId": "ses-id-1", **names}})
    body = {"Type": "Notification", "MessageId": "m", "TopicArn": TOPIC, "Message": message, **envelope}
    return pack.web.post("/hooks/ses", content=json.dumps(body), auth=("notifier", secret))


def postmark(pack, what, secret, names=None):
    kind = {"dead": "HardBounce", "full": "SoftBounce", "policy": "Blocked", "complaint": "SpamComplaint"}[
        what
    ]
    body = {"RecordType": kind if what == "complaint" else "Bounce", "Type": kind, "Email": ANN, "ID": 7}
    body |= {"Metadata": {"packmail": mark_of(pack)}} if names is None else names
    return pack.web.post("/hooks/postmark", json=body, auth=("notifier", secret))


def mailgun(pack, what, secret, names=None, age=0, **more):
    stamp, (status, reply) = str(int(pack.clock.now.timestamp()) - age), REPLIES.get(what, ("", ""))
    proof = {
        "timestamp": stamp,
        "token": "t",
        "signature": hmac.digest(secret.encode(), f"{stamp}t".encode(), "sha256").hex(),
    }
    event = {
        "id": what,
        "event": "complained" if what == "complaint" else "failed",
        "severity": "permanent",
        "recipient": ANN,
    }
    event["delivery-status"] = {"enhanced-code": status, "message": reply}
    event |= {"user-variables": {"packmail": mark_of(pack)}} if names is None else names
    return pack.web.post("/hooks/mailgun", json={"signature": proof, "event-data": event | more})


def sendgrid(pack, what, secret, names=None):
    status, reply = REPLIES.get(what, ("", ""))
    event = {
        "event": "spamreport" if what == "complaint" else "bounce",
        "email": ANN,
        "status": status,
        "reason": reply,
    }
    event |= {"packmail": mark_of(pack)} if names is None else names
    return sendgrid_batch(pack, [{"event": "delivered", "email": ANN}, {**event, "sg_event_id": "e"}], secret)


def sendgrid_batch(pack, events, secret="right"):
    body = json.dumps(events).encode()
    key = KEY if secret == "right" else ec.generate_private_key(ec.SECP256R1())
    headers = {
        "X-Twilio-Email-Event-Webhook-Timestamp": "1",
        "X-Twilio-Email-Event-Webhook-Signature": b64encode(
            key.sign(b"1" + body, ec.ECDSA(hashes.SHA256()))
        ).decode(),
    }
    return pack.web.post("/hooks/sendgrid", content=body, headers=headers)


every_provider = pytest.mark.parametrize("post", [ses, postmark, mailgun, sendgrid])


@pytest.fixture
@done_once
def hooked(pack):
    public = KEY.public_key().public_bytes(
        serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo
    )
    secrets = {
        "password": "right",
        "mailgun_signing_key": "right",
        "sendgrid_public_key": b64encode(public).decode(),
    }
    pack.configure(hooks={**secrets, "ses_topics": [TOPIC]})
    pack.announce()


@every_provider
@pytest.mark.parametrize(
    ("what", "status"),
    [("dead", "bounced"), ("complaint", "complained"), ("full", "active"), ("policy", "active")],
)
def test_a_report_is_recorded_once_and_acts_by_its_kind(hooked, post, what, status):
    assert [post(hooked, what, "right").json() for _ in range(2)] == [{"recorded": 1}, {"recorded": 0}]
    assert hooked.statuses() == {ANN: status}
    [report] = hooked.get(suppression.reports, hooked.key(ANN))
    assert (report.digest_id, report.counts) == (1, what != "policy")


@every_provider
def test_a_wrong_secret_is_refused(hooked, post):
    answer = post(hooked, "dead", "wrong")
    assert (answer.status_code, answer.headers["www-authenticate"][:5]) == (401, "Basic")
    assert hooked.statuses() == {ANN: "active"}


@every_provider
def test_a_hook_without_a_secret_is_off(pack, post):
    assert post(pack, "dead", "").status_code == 401


@every_provider
def test_a_replay_does_not_redo_a_bounce_that_was_undone(hooked, post):
    post(hooked, "dead", "right")
    hooked.newsletter.subscribers.undo_bounce(ANN)
    post(hooked, "dead", "right")
    assert hooked.statuses() == {ANN: "active"}


def test_an_overheard_mailgun_signature_carries_no_other_event(hooked):
    mailgun(hooked, "full", "right")
    mailgun(hooked, "complaint", "right")
    assert mailgun(hooked, "complaint", "right", age=3 * 86400).status_code == 401
    assert hooked.statuses() == {ANN: "active"}


def test_ses_takes_only_listed_topics_and_the_desk_shows_its_confirmation_link(hooked):
    assert ses(hooked, "dead", "right", TopicArn=f"{TOPIC}-other").status_code == 401
    good = "https://sns.eu-west-1.amazonaws.com/?Action=ConfirmSubscription"
    for link in (good, "https://evil.example/"):
        ses(hooked, "dead", "right", Type="SubscriptionConfirmation", SubscribeURL=link)
    assert good in Desk(hooked).get("/").text
    assert hooked.statuses() == {ANN: "active"}


def test_ses_reports_are_tied_by_the_id_in_its_250(hooked):
    hooked.configure(smtp={"provider": "ses"})
    hooked.relay.after_data = lambda address: f"250 Ok ses-id-{len(hooked.relay.mails) - 1}"
    hooked.announce("b")
    hooked.announce("c")
    ses(hooked, "complaint", "right", names={})
    assert hooked.get(suppression.reports, hooked.key(ANN))[0].digest_id == 2


@pytest.mark.parametrize(
    "body", ["", "[]", "{}", '"x"', '{"RecordType": "Bounce", "Type": "HardBounce", "Email": {"\\u0000": 1}}']
)
def test_a_malformed_notification_is_no_500(hooked, body):
    for provider in ("ses", "postmark"):
        assert hooked.web.post(
            f"/hooks/{provider}", content=body, auth=("notifier", "right")
        ).status_code in (200, 422)


def test_leaving_by_a_providers_own_link_counts(hooked):
    change = {"RecordType": "SubscriptionChange", "Recipient": ANN, "SuppressSending": True}
    change["Metadata"] = {"Packmail": mark_of(hooked)}
    hooked.web.post(
        "/hooks/postmark",
        json={**change, "SuppressionReason": "ManualSuppression"},
        auth=("notifier", "right"),
    )
    assert hooked.statuses() == {ANN: "unsubscribed"}


def drop(pack, provider, mark):
    if provider == "sendgrid":
        event = {"event": "dropped", "email": ANN, "reason": "Odd Content", "sg_event_id": "e"}
        return sendgrid_batch(pack, [event | {"packmail": mark}])
    if provider == "postmark":
        body = {"RecordType": "Bounce", "Type": "SMTPApiError", "Email": ANN, "ID": 7}
        body |= {"Details": "Odd Content", "Metadata": {"packmail": mark}}
        return pack.web.post("/hooks/postmark", json=body, auth=("notifier", "right"))
    mail = {"messageId": "x", "destination": [ANN], "tags": {"packmail": [mark]}}
    return ses(pack, "dead", "right", Message=json.dumps({"reject": {"reason": "Odd Content"}, "mail": mail}))


@pytest.mark.parametrize("provider", ["sendgrid", "postmark", "ses"])
def test_other_mail_that_the_account_drops_leaves_our_digest_sent(hooked, provider):
    assert drop(hooked, provider, mark="").json() == {"recorded": 0}
    assert hooked.states() == {ANN: "sent"}


@pytest.mark.parametrize("provider", ["sendgrid", "postmark", "ses"])
def test_mail_that_a_provider_takes_and_drops_has_failed_and_can_be_retried(hooked, provider):
    for _ in range(2):
        drop(hooked, provider, mark_of(hooked))
    assert (hooked.states(), hooked.statuses()) == ({ANN: "failed"}, {ANN: "active"})
    assert "Odd Content" in Desk(hooked).get("/digests/1").text
    hooked.newsletter.delivery.retry(1)
    assert (len(hooked.send()), hooked.states()) == (1, {ANN: "sent"})


def test_a_large_batch_of_drops_counts_whole_toward_the_automatic_pause(hooked):
    hooked.configure(smtp={"per_hour": 150}, bounces={"pause_after": 20})
    hooked.crowd(199)
    sent = hooked.announce("b")
    dropped = {"event": "dropped", "reason": "Over quota"}
    events = [dropped | {"email": mail.recipient, "smtp-id": mail.message["Message-ID"]} for mail in sent]
    assert sendgrid_batch(hooked, events).json()["recorded"] == len(sent) > 100
    hooked.send()
    assert hooked.digest(2).state == "paused"


def about_ann(**event):
    return lambda pack: sendgrid_batch(pack, [{"email": ANN, "packmail": mark_of(pack), **event}])


@pytest.mark.parametrize(
    ("post", "kind", "counts"),
    [
        (lambda pack: mailgun(pack, "dead", "right", reason="generic"), "dead", True),
        (lambda pack: mailgun(pack, "full", "right", reason="suppress-unsubscribe"), "left", True),
        (about_ann(event="dropped", reason="Unsubscribed Address"), "left", True),
        (
            about_ann(event="bounce", type="blocked", reason="unable to get mx info: no PTR record"),
            "soft",
            True,
        ),
        (lambda pack: ses(pack, "expired", "right"), "soft", False),
    ],
    ids=[
        "mailgun-generic",
        "mailgun-unsubscribe",
        "sendgrid-unsubscribed",
        "sendgrid-no-domain",
        "ses-policy",
    ],
)
def test_each_providers_own_words_are_understood(hooked, post, kind, counts):
    post(hooked)
    assert [(one.kind, one.counts) for one in hooked.get(suppression.reports, hooked.key(ANN))] == [
        (kind, counts)
    ]


def echoed(provider, message):
    """What the provider's events repeat of a mail's headers."""
    if provider == "ses":
        name, value = message["X-SES-MESSAGE-TAGS"].split("=")
        return {"tags": {name: [value]}}
    if provider == "postmark":
        found = [(re.fullmatch("X-PM-Metadata-(.+)", name), value) for name, value in message.items()]
        return {"Metadata": {name[1]: value for name, value in found if name}}
    if provider == "mailgun":
        return {"user-variables": json.loads(message["X-Mailgun-Variables"])}
    [header] = message.get_all("X-SMTPAPI")
    return json.loads(header)["unique_args"]


@every_provider
def test_the_mark_on_a_mail_ties_an_event_to_it_and_not_to_the_newest(hooked, post):
    hooked.configure(smtp={"provider": post.__name__})
    [mail] = hooked.announce("b")
    hooked.announce("c")
    post(hooked, "complaint", "right", names=echoed(post.__name__, mail.message))
    [report] = hooked.get(suppression.reports, hooked.key(ANN))
    assert (report.digest_id, hooked.statuses()) == (2, {ANN: "complained"})


@every_provider
@pytest.mark.parametrize("what", ["complaint", "full", "policy"])
def test_an_event_about_other_mail_of_the_account_is_ignored(hooked, post, what):
    assert post(hooked, what, "right", names={}).json() == {"recorded": 0}
    assert (hooked.statuses(), hooked.dump()["bounces"]) == ({ANN: "active"}, [])


@every_provider
def test_a_dead_address_counts_from_any_mail_but_against_no_digest(hooked, post):
    post(hooked, "dead", "right", names={})
    [report] = hooked.get(suppression.reports, hooked.key(ANN))
    assert (report.digest_id, hooked.statuses()) == (None, {ANN: "bounced"})


@pytest.mark.parametrize("whose", ["nobody's", "another installation's", "another reader's"])
def test_leaving_a_shops_list_does_not_unsubscribe_from_ours(hooked, whose):
    hooked.subscribe(BOB)
    hooked.announce("b")
    marks = {"nobody's": "", "another installation's": "a" * 36, "another reader's": mark_of(hooked, BOB)}
    about = {"email": ANN, "smtp-id": f"<{'b' * 24}@shop.example>", "packmail": marks[whose]}
    events = [{"event": "group_unsubscribe"}, {"event": "dropped", "reason": "Unsubscribed Address"}]
    assert sendgrid_batch(hooked, [about | event for event in events]).json() == {"recorded": 0}
    assert hooked.readers() == [ANN, BOB]


@pytest.mark.parametrize(
    ("post", "names"),
    [
        (sendgrid, lambda message_id: {"smtp-id": message_id}),
        (mailgun, lambda message_id: {"message": {"headers": {"message-id": message_id.strip("<>")}}}),
        (ses, lambda message_id: {"headers": [{"name": "Message-ID", "value": message_id}]}),
    ],
)
def test_mail_without_a_mark_is_tied_by_its_message_id(hooked, post, names):
    hooked.announce("b")
    post(hooked, "complaint", "right", names=names(hooked.relay.mails[0].message["Message-ID"]))
    assert hooked.get(suppression.reports, hooked.key(ANN))[0].digest_id == 1


def test_a_complaint_counts_after_the_record_of_its_mail_is_gone(hooked):
    mark = mark_of(hooked)
    hooked.clock.advance(days=40)
    hooked.run_jobs()
    assert hooked.deliveries() == []
    sendgrid(hooked, "complaint", "right", names={"packmail": mark})
    assert hooked.statuses() == {ANN: "complained"}


def test_sns_raw_delivery_is_named_as_the_cause(hooked):
    answer = hooked.web.post("/hooks/ses", json={"notificationType": "Bounce"}, auth=("notifier", "right"))
    assert (answer.status_code, "raw message delivery off" in answer.text) == (422, True)
