import subprocess
import sys
from pathlib import Path

import httpx2
import pytest
from starlette.responses import Response
from starlette.testclient import TestClient

from notifier.editors import credentials
from tests.support.installation import run_cli
from tests.support.pack import ANN, BOB, serving
from tests.support.routes import routes
from tests.support.shortcuts import web_app


def token(pack, *scopes):
    return pack.newsletter.tokens.add("-".join(scopes) or "all", scopes or credentials.SCOPES)


def client(pack, *scopes):
    headers = {"authorization": f"Bearer {token(pack, *scopes)}"}
    return TestClient(web_app(pack.site), base_url="https://example.org/api/v1", headers=headers)


@pytest.fixture
def builtin(empty):
    empty.use_builtin_ledger()
    return empty


def test_every_route_wants_a_token_before_it_reads_a_body_and_then_its_scope(pack):
    other = {"authorization": f"Bearer {token(pack, 'metrics')}"}
    closed = [(method, path) for method, path in routes("/api/") if not path.endswith("openapi.json")]
    assert len(closed) > 15
    for method, path in closed:
        for headers in ({}, {"authorization": "Bearer wrong"}):
            assert pack.web.request(method, path, content="{", headers=headers).status_code == 401, path
        assert pack.web.request(method, path, json={}, headers=other).status_code == 403, path


def test_a_token_is_stored_hashed_and_can_be_revoked(pack, desk):
    secret = pack.cli("tokens", "add", "site", "--scope", "cards,digests").out.strip()
    headers = {"authorization": f"Bearer {secret}"}
    assert secret not in repr(pack.dump())
    assert pack.web.get("/api/v1/digests", headers=headers).status_code == 200
    assert (
        pack.web.post("/api/v1/digests/draft/approve", json={"fingerprint": "x"}, headers=headers).status_code
        == 403
    )
    session = {"authorization": f"Bearer {desk.client.cookies['desk']}"}
    assert pack.web.get("/api/v1/digests", headers=session).status_code == 401
    assert pack.cli("tokens", "list", "--json").json()[0]["scopes"] == ["cards", "digests"]
    pack.cli("tokens", "revoke", "site")
    assert pack.web.get("/api/v1/digests", headers=headers).status_code == 401


def test_a_card_is_put_and_its_digest_edited_and_approved_by_fingerprint(builtin):
    builtin.subscribe(ANN)
    api = client(builtin)
    assert api.put("/cards/docs/a", json={"title": "A", "status": "Solid"}).json()["public"]
    stale = api.get("/digests/draft").json()["fingerprint"]
    edited = api.patch("/digests/draft", json={"subject": "Mine", "notes": {"docs/a": "Noted"}}).json()
    assert api.patch("/digests/draft", json={"subject": "Late", "fingerprint": stale}).status_code == 409
    assert api.post("/digests/draft/approve", json={}).status_code == 422
    assert api.post("/digests/draft/approve", json={"fingerprint": stale}).status_code == 409
    approved = api.post("/digests/draft/approve", json={"fingerprint": edited["fingerprint"]}).json()
    [mail] = builtin.send()
    assert (mail.subject, "Noted" in mail.text) == ("Mine", True)
    assert api.get(f"/digests/{approved['id']}").json()["deliveries"]["sent"] == 1
    assert builtin.digest(approved["id"]).approved_by == "token all"


def test_a_scan_can_be_triggered_but_an_outside_ledger_is_never_written(pack):
    api = client(pack, "cards")
    pack.put("a", "Solid")
    assert api.post("/scan").json()["changed"] == 1
    assert "outside ledger" in api.put("/cards/a", json={"title": "A"}).json()["detail"]


@pytest.mark.parametrize("route", ["/cards", "/digests", "/subscribers"])
def test_paging_reaches_everything_once(pack, route):
    pack.crowd(2)
    pack.queue("a")
    pack.queue("b")
    pack.change("c", "Solid")
    api = client(pack)
    first = api.get(route, params={"limit": 2}).json()
    second = api.get(route, params={"limit": 2, "after": first["next"]}).json()
    assert (len({item["id"] for item in first["items"] + second["items"]}), second["next"]) == (3, None)


def test_a_signup_is_only_a_request_and_a_subscriber_can_be_found_unsubscribed_and_erased(pack):
    api = client(pack)
    assert api.post("/subscribers", json={"email": BOB, "topics": ["Tools"]}).status_code == 202
    assert api.post("/subscribers/lookup", json={"email": BOB}).json()["status"] == "pending"
    pack.web.post(pack.send()[0].link("confirm"))
    found = api.post("/subscribers/lookup", json={"email": BOB.upper()}).json()
    assert (found["status"], found["topics"], found["consent_source"]) == ("active", ["tools"], "api")
    assert api.post(f"/subscribers/{found['id']}/unsubscribe").json()["status"] == "unsubscribed"
    assert api.delete(f"/subscribers/{found['id']}").status_code == 204
    assert BOB not in repr(pack.dump())


def test_a_folder_is_synced_in_one_step_with_no_local_configuration(builtin, tmp_path, monkeypatch):
    (tmp_path / "a.md").write_text("---\nstatus: Beta\nknown_gaps: [Few runs]\n---\n# A")
    (tmp_path / "b.md").write_text("# B")
    with serving(builtin) as url:
        sync = ["ledger", "import", tmp_path, "--to", url, "--prune"]
        assert "NOTIFIER_TOKEN" in run_cli(*sync, code=2).err
        assert "401" in run_cli(*sync, "--token", "wrong", code=1).err
        monkeypatch.setenv("NOTIFIER_TOKEN", token(builtin, "cards"))
        assert "baseline" in run_cli(*sync).out
        assert "2 unchanged" in builtin.cli("ledger", "import", tmp_path).out
        (tmp_path / "a.md").write_text("---\nstatus: Stable\n---\n# A")
        (tmp_path / "b.md").unlink()
        assert "1 changed, 0 unchanged, 1 removed" in run_cli(*sync).out
    assert builtin.news() == {"a": "Beta>Stable"}
    assert (
        "must be https" in run_cli("ledger", "import", tmp_path, "--to", "http://example.invalid", code=2).err
    )


def test_one_bad_card_stores_none(builtin):
    answer = client(builtin).post("/cards", json={"cards": [{"id": "a"}, {"title": "No id"}]})
    assert (answer.status_code, builtin.dump()["builtin_cards"]) == (422, [])


@pytest.mark.slow
@pytest.mark.rehearsal
def test_schemathesis_finds_no_server_error(builtin):
    builtin.subscribe(ANN)
    with serving(builtin) as url:
        command = [
            *(Path(sys.executable).with_name("schemathesis"), "run", f"{url}/api/v1/openapi.json"),
            *("--header", f"Authorization: Bearer {token(builtin)}"),
            *("--seed", "1", "--max-examples", "15"),
            *("--checks", "not_a_server_error,response_schema_conformance"),
            *("--phases", "examples,coverage,fuzzing"),
        ]
        done = subprocess.run(command, cwd=builtin.folder, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr


def test_an_import_over_http_ignores_keys_that_a_newer_server_adds(builtin, tmp_path, monkeypatch):
    (tmp_path / "a.md").write_text("# A")
    render = Response.render
    monkeypatch.setattr(Response, "render", lambda *given: render(*given).replace(b"{", b'{"new": 1, ', 1))
    with serving(builtin) as url:
        said = run_cli("ledger", "import", tmp_path, "--to", url, "--token", token(builtin, "cards")).out
        answer = httpx2.get(f"{url}/api/v1/cards/a", headers={"authorization": f"Bearer {token(builtin)}"})
    assert ("1 added" in said, answer.json()["new"]) == (True, 1)
