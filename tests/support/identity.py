"""A real OpenID Connect provider on loopback."""

import os
import threading
from contextlib import contextmanager
from operator import attrgetter
from unittest.mock import patch

import flask
import httpx2
import oidc_provider_mock
from authlib.integrations.flask_oauth2.requests import FlaskOAuth2Request
from oidc_provider_mock._app import OpenIDCode
from werkzeug.serving import make_server

# The provider is written for Authlib before 1.10, which has since moved and renamed these.
_REQUEST = {name: property(attrgetter(f"payload.{name}")) for name in ("redirect_uri", "data")}
_GRANT = {
    "resolve_client_private_key": lambda self, _: self.get_jwt_config(None)["key"],
    "get_client_claims": lambda self, client: {
        "iss": self.get_jwt_config(None)["iss"],
        "aud": [client.get_client_id()],
    },
}


class Identity:
    """`requests` holds the parameters that each path last got.

    `spoil` maps a path to a change of its JSON.
    """

    def __init__(self):
        self.app, self.requests, self.spoil, self.url = oidc_provider_mock.app(require_nonce=True), {}, {}, ""
        self.app.after_request(self._watch)

    @property
    def settings(self):
        return {"issuer": self.url, "client_id": "pack", "client_secret": "secret"}

    def add_user(self, name, **claims):
        httpx2.put(f"{self.url}/users/{name}", json=claims, trust_env=False).raise_for_status()

    def answer(self, address, **form):
        """Fills in the provider's page. Returns where it sends the browser."""
        return httpx2.post(address, data=form, trust_env=False).headers["location"]

    def _watch(self, response):
        self.requests[flask.request.path] = flask.request.values.to_dict()
        if change := self.spoil.get(flask.request.path):
            response.data = flask.json.dumps(response.json | change(response.json))
        return response


@contextmanager
def identity_provider():
    identity = Identity()
    server = make_server("127.0.0.1", 0, identity.app, threaded=True)
    identity.url = f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    try:
        with (
            patch.dict(os.environ, AUTHLIB_INSECURE_TRANSPORT="1"),
            patch.multiple(FlaskOAuth2Request, create=True, **_REQUEST),
            patch.multiple(OpenIDCode, **_GRANT),
        ):
            yield identity
    finally:
        server.shutdown()
        server.server_close()
