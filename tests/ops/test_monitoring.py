from prometheus_client.parser import text_string_to_metric_families

from tests.support.pack import ANN, BOB, CAT


def test_health_reports_a_stalled_role_and_fails_without_the_database(pack):
    pack.send()
    assert pack.web.get("/healthz").json() == {
        "status": "ok",
        "database": "ok",
        "scheduler": "ok",
        "sender": "ok",
    }
    pack.clock.advance(minutes=11)
    pack.run_jobs()
    stalled = pack.web.get("/healthz")
    assert (stalled.status_code, stalled.json()["status"], stalled.json()["sender"]) == (
        200,
        "degraded",
        "stalled",
    )
    pack.configure(database={"url": "postgresql://nobody@127.0.0.1:1/away"})
    assert pack.web.get("/healthz").status_code == 503


def test_metrics_need_a_token_and_give_ages_depth_and_results(pack):
    pack.subscribe(BOB, CAT)
    pack.relay.on_rcpt = {ANN: "550 5.1.1 Unknown", BOB: "451 4.3.0 Later"}.get
    pack.announce()
    queued_at = pack.deliveries()[0].queued_at
    pack.confirm_refusals(CAT)
    pack.scan()
    pack.clock.advance(seconds=30)
    assert pack.web.get("/metrics").status_code == 401
    secret = pack.newsletter.tokens.add("prometheus", ["metrics"])
    text = pack.web.get("/metrics", headers={"authorization": f"Bearer {secret}"}).text
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    found = {
        " ".join([sample.name.removeprefix("notifier_"), *sample.labels.values()]): sample.value
        for sample in samples
    }
    expected = {
        "scan_age_seconds": 30,
        "outbox_age_seconds": (pack.clock.now - queued_at).total_seconds(),
        "outbox_depth": 1,
        "results_total sent": 2,
        "results_total failed": 1,
        "retrying temporary": 1,
        "reports dead": 1,
        "subscribers active": 2,
    }
    assert expected.items() <= found.items()


def test_no_counter_falls_when_finished_mail_is_tried_again(pack):
    pack.configure(smtp={"retry": ["3d"]})
    secret = pack.newsletter.tokens.add("prometheus", ["metrics"])

    def results():
        text = pack.web.get("/metrics", headers={"authorization": f"Bearer {secret}"}).text
        [family] = (one for one in text_string_to_metric_families(text) if one.name == "notifier_results")
        return {sample.labels["class"]: sample.value for sample in family.samples}

    pack.subscribe(BOB, CAT)
    pack.relay.on_rcpt = {ANN: "552 5.3.4 Too large"}.get
    digest_id = pack.queue()
    pack.web.post(pack.link("unsubscribe", BOB))
    pack.send()
    pack.web.post(pack.link("unsubscribe", BOB), data={"action": "undo"})
    assert results() == {"sent": 1, "failed": 0, "cancelled": 1}
    pack.send_until_given_up()
    assert results() == {"sent": 2, "failed": 1, "cancelled": 1}
    pack.newsletter.delivery.retry(digest_id)
    assert results() == {"sent": 2, "failed": 1, "cancelled": 1}
    pack.relay.on_rcpt = {}.get
    pack.send()
    assert results() == {"sent": 3, "failed": 1, "cancelled": 1}
