import json
import logging

import pytest

from notifier.config.settings import Log
from notifier.ops import logs


@pytest.mark.parametrize("route", ["confirm", "unsubscribe", "manage", "enter", "desk/password"])
def test_a_links_token_and_an_address_are_kept_out_of_a_logged_error(route, monkeypatch, capsys):
    monkeypatch.setattr(logging.root, "handlers", [])
    logs.configure(Log(format="json"))
    error = ValueError(f"POST /{route}/t0ken-_X for ann@example.org")
    logging.getLogger("notifier").error("It failed", exc_info=error)
    message = json.loads(capsys.readouterr().err)["message"]
    assert f"/{route}/[token]" in message
    assert not any(secret in message for secret in ("t0ken", "_X", "ann@"))
