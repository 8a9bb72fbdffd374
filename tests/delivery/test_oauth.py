"""XOAUTH2 with client credentials, against a token server on loopback."""

import json
import threading
from base64 import b64decode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs

import pytest
from aiosmtpd.smtp import AuthResult

from notifier.core.errors import ConfigError
from tests.support.relay import Relay
from tests.support.servers import Dovecot

pytestmark = pytest.mark.filterwarnings("ignore:Session.login_data", "ignore:Requiring AUTH")


class TokenServer(BaseHTTPRequestHandler):
    def do_POST(self):
        form = parse_qs(self.rfile.read(int(self.headers["content-length"])).decode())
        if self.path == "/check":
            valid = form["token"][0] in self.server.valid
            self.answer(200, {"active": str(valid).lower(), "email": "u"})
        elif (form["grant_type"], form["client_secret"], form["scope"]) == (
            ["client_credentials"],
            ["right"],
            ["mail"],
        ):
            self.server.issued += 1
            self.server.valid.add(token := f"token{self.server.issued}")
            self.answer(200, {"access_token": token, "token_type": "Bearer", "expires_in": 3600})
        else:
            self.answer(401, {"error": "invalid_client", "error_description": "Wrong secret"})

    def answer(self, status, body):
        content = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture
def tokens():
    with ThreadingHTTPServer(("127.0.0.1", 0), TokenServer) as server:
        server.issued, server.valid, server.url = 0, set(), f"http://127.0.0.1:{server.server_port}"
        server.settings = {
            "token_url": f"{server.url}/token",
            "client_id": "pack",
            "client_secret": "right",
            "scope": "mail",
        }
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def pack(new_pack, tokens, monkeypatch):
    async def sign_in(_relay, _server, arguments):
        user, bearer = b64decode(arguments[1]).decode().split("\1")[:2]
        return AuthResult(success=user == "user=me" and bearer.split()[1] in tokens.valid, handled=False)

    monkeypatch.setattr(Relay, "auth_XOAUTH2", sign_in, raising=False)
    pack = new_pack(auth_required=True, auth_require_tls=False).fill()
    pack.configure(smtp={"username": "me", "oauth": tokens.settings})
    return pack


def test_all_connections_share_one_token_and_a_refused_one_is_replaced(pack, tokens):
    pack.crowd(19)
    assert (len(pack.announce("a")), tokens.issued) == (20, 1)
    tokens.valid.clear()
    assert (len(pack.announce("b")), tokens.issued) == (20, 2)


def test_a_wrong_secret_holds_the_queue_and_the_right_one_may_come_from_the_environment(
    pack, tokens, monkeypatch
):
    pack.configure(smtp={"oauth": {**tokens.settings, "client_secret": "wrong"}})
    pack.queue()
    assert "Wrong secret" in pack.cli("send", code=1).err
    monkeypatch.setenv("NOTIFIER_SMTP__OAUTH__CLIENT_SECRET", "right")
    assert "1 sent" in pack.cli("send").out


def test_the_secret_never_travels_in_clear_text(empty, tokens):
    with pytest.raises(ConfigError, match="https"):
        empty.configure(
            smtp={"username": "me", "oauth": {**tokens.settings, "token_url": "http://login.invalid/"}}
        )


@pytest.mark.slow
def test_the_bounce_mailbox_is_read_with_a_token(empty, tokens):
    check = f"introspection_url = {tokens.url}/check\nintrospection_mode = post\n"
    with Dovecot(oauth=check + "active_attribute = active\nactive_value = true\n") as server:
        account = {"host": "127.0.0.1", "port": server.port, "username": "u", "ca_file": server.certificate}
        empty.configure(imap={**account, "oauth": tokens.settings})
        empty.cli("send")
        tokens.valid.clear()
        assert "mailbox" in empty.cli("send", code=1).err
