"""Other people's servers and files: it works, or the message names the cause."""

import ssl

import pytest

from notifier.core import tls
from notifier.delivery.feedback import bounce_mailbox
from notifier.delivery.sending import connection_pool
from notifier.ops.doctor import examination
from tests.support.certificates import make_authority_and_certificate, server_context
from tests.support.servers import Dovecot, MariaDB


@pytest.mark.parametrize("start", [0, 4096])
def test_a_damaged_ledger_is_not_the_querys_fault(pack, start):
    with (pack.folder / "ledger.db").open("r+b") as file:
        file.seek(start)
        file.write(b"\xff" * 200)
    said = pack.cli("scan", code=1).err
    assert ("damaged" in said, "Correct the query" in said, "damaged" in pack.problems()["ledger"]) == (
        True,
        False,
        True,
    )


@pytest.mark.slow
def test_a_mysql_url_with_ssl_mode(empty, mariadb):
    def scan(url, options, code=0):
        query = "select 'a' as id, 'A' as title, 'Solid' as status"
        empty.configure(ledger={"url": f"{url}?{options}", "query": query})
        return empty.cli("scan", code=code).err

    without_tls = mariadb.new_database()
    assert "SSL is required" in scan(without_tls, "ssl-mode=REQUIRED", code=1)
    assert "useSSL" in scan(without_tls, "useSSL=true", code=2)
    assert "VERIFY_CA" in scan(without_tls, "ssl-mode=always", code=2)
    assert scan(without_tls, "ssl-mode=PREFERRED").startswith("Public, by status: Solid (1).")
    with MariaDB(tls=True) as server:
        url = server.new_database()
        assert scan(url, "ssl-mode=REQUIRED") == ""
        assert "certificate verify failed" in scan(url, "ssl-mode=VERIFY_CA", code=1)
        assert scan(url, f"ssl_mode=verify_identity&ssl-ca={server.certificate}") == ""


@pytest.mark.slow
def test_an_imap_password_need_not_be_ascii(pack):
    with Dovecot(password="pässwörd") as server:
        account = {"host": "127.0.0.1", "port": server.port, "username": "u", "password": "pässwörd"}
        pack.configure(imap={**account, "ca_file": server.certificate})
        bounce_mailbox.poll(pack.site, pack.site.settings.imap)
        assert pack.problems() == {}
        pack.configure(imap={"password": "wröng"})
        assert "Authentication failed" in pack.cli("send", code=1).err


def test_an_authority_without_key_usage_is_explained(new_pack, tmp_path, monkeypatch):
    def strict(*arguments):
        """As Python 3.13 and newer make it."""
        context = tls.tls_context(*arguments)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    for module in (connection_pool, examination):
        monkeypatch.setattr(module, "tls_context", strict)
    authority, certificate = make_authority_and_certificate(tmp_path)
    pack = new_pack(tls_context=server_context(certificate)).fill()
    pack.configure(
        smtp={"security": "starttls", "ca_file": authority}, newsletter={"base_url": "http://127.0.0.1:1"}
    )
    pack.queue()
    assert "keyUsage=keyCertSign" in pack.cli("doctor", code=1).out
    assert pack.send() == []
    assert "keyUsage=keyCertSign" in pack.problems()["relay"]
