import hmac
import json
from base64 import b64encode

import pytest
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from notifier.subscribers import feedback, leaving
from tests.support.desk import Desk
from tests.support.pack import ANN

TOPIC = "arn:aws:sns:eu-west-1:123456789012:bounces"
KEY = ec.generate_private_key(ec.SECP256R1())
REPLIES = {
    "dead": ("5.1.1", "550 User unknown"),
    "full": ("5.2.2", "552 Mailbox full"),
    "policy": ("5.7.1", "550 Spam"),
}


def ses(pack, what, secret, **envelope):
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
    message = json.dumps({**event, "mail": {"messageId": "ses-id-1"}})
    body = {"Type": "Notification", "MessageId": "m", "TopicArn": TOPIC, "Message": message, **envelope}
    return pack.web.post("/hooks/ses", content=json.dumps(body), auth=("notifier", secret))


def postmark(pack, what, secret):
    kind = {"dead": "HardBounce", "full": "SoftBounce", "policy": "Blocked", "complaint": "SpamComplaint"}[
        what
    ]
    body = {"RecordType": kind if what == "complaint" else "Bounce", "Type": kind, "Email": ANN, "ID": 7}
    return pack.web.post("/hooks/postmark", json=body, auth=("notifier", secret))


def mailgun(pack, what, secret, age=0):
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
    return pack.web.post("/hooks/mailgun", json={"signature": proof, "event-data": event})


def sendgrid(pack, what, secret):
    status, reply = REPLIES.get(what, ("", ""))
    event = {
        "event": "spamreport" if what == "complaint" else "bounce",
        "email": ANN,
        "status": status,
        "reason": reply,
    }
    body = json.dumps([{"event": "delivered", "email": ANN}, {**event, "sg_event_id": "e"}]).encode()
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
    return pack


@every_provider
@pytest.mark.parametrize(
    ("what", "status"),
    [("dead", "bounced"), ("complaint", "complained"), ("full", "active"), ("policy", "active")],
)
def test_a_report_is_recorded_once_and_acts_by_its_kind(hooked, post, what, status):
    assert [post(hooked, what, "right").json() for _ in range(2)] == [{"recorded": 1}, {"recorded": 0}]
    assert hooked.statuses() == {ANN: status}
    [report] = hooked.get(feedback.reports, hooked.key(ANN))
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
    hooked.do(leaving.undo_bounce, hooked.key(ANN))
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
    ses(hooked, "complaint", "right")
    assert hooked.get(feedback.reports, hooked.key(ANN))[0].digest_id == 2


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
    hooked.web.post(
        "/hooks/postmark",
        json={**change, "SuppressionReason": "ManualSuppression"},
        auth=("notifier", "right"),
    )
    assert hooked.statuses() == {ANN: "unsubscribed"}
