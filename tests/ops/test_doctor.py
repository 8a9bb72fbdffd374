import socketserver
import threading

import dns.message
import dns.rcode
import dns.rrset
import pytest

from notifier.delivery.dkim_keys import create_key, load_signer
from notifier.ops.dns_checks import DnsChecks
from tests.support.desk import add_editor
from tests.support.installation import run_cli
from tests.support.pack import serving


@pytest.fixture
def zone(pack):
    """A DNS server on loopback, with good records for the installation. Tests spoil `zone.records`."""

    class Answer(socketserver.BaseRequestHandler):
        def handle(self):
            data, socket = self.request
            response = dns.message.make_response(dns.message.from_wire(data))
            name = response.question[0].name
            texts = self.server.records.get(name.to_text(omit_final_dot=True))
            quoted = [f'"{text[:200]}" "{text[200:]}"' for text in texts or ()]
            response.answer += [dns.rrset.from_text_list(name, 60, "IN", "TXT", quoted)] * bool(texts)
            response.set_rcode(dns.rcode.NOERROR if texts else dns.rcode.NXDOMAIN)
            socket.sendto(response.to_wire(), self.client_address)

    pack.configure(dkim={"domain": "example.org", "selector": "s", "key_file": "k.pem"})
    create_key(pack.site.settings.dkim)
    with socketserver.UDPServer(("127.0.0.1", 0), Answer) as server:
        server.address = f"127.0.0.1#{server.server_address[1]}"
        server.records = {
            "example.org": ["v=spf1 mx -all", "some-verification=1"],
            "s._domainkey.example.org": [load_signer(pack.site.settings.dkim).record],
            "_dmarc.example.org": ["v=DMARC1; p=none"],
        }
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def failures(pack, code=1):
    found = pack.cli("doctor", "--json", code=code).json()
    assert all(finding["fix"] for finding in found if finding["level"] != "ok")
    return {
        finding["check"]: finding["message"] + finding["fix"]
        for finding in found
        if finding["level"] == "fail"
    }


@pytest.mark.parametrize(
    ("records", "sender", "failing"),
    [
        ({}, "example.org", set()),
        ({"example.org": None}, "example.org", {"SPF"}),
        ({"example.org": ["v=spf1 mx -all", "v=spf1 a -all"]}, "example.org", {"SPF"}),
        ({"example.org": ["v=spf1 +all"]}, "example.org", {"SPF"}),
        ({"example.org": ["v=spf1 -all"]}, "example.org", {"SPF"}),
        ({"s._domainkey.example.org": ["v=DKIM1; p=AAAA"]}, "example.org", {"DKIM"}),
        ({"_dmarc.example.org": None}, "example.org", {"DMARC"}),
        ({}, "news.example.org", {"SPF"}),
        ({"_dmarc.example.org": ["v=DMARC1; p=reject; adkim=s"]}, "news.example.org", {"SPF", "Alignment"}),
        ({"_dmarc.example.net": ["v=DMARC1; p=none"]}, "example.net", {"SPF", "Alignment"}),
    ],
)
def test_spf_dkim_dmarc_and_their_alignment(pack, zone, records, sender, failing):
    zone.records |= records
    pack.configure(newsletter={"from": f"pack@{sender}"})
    found = list(DnsChecks(pack.site.settings, zone.address).check())
    assert [finding.check for finding in found] == ["SPF", "DKIM", "DMARC", "Alignment"]
    assert {finding.check for finding in found if finding.level == "fail"} == failing
    assert all(finding.fix for finding in found if finding.level != "ok")


def test_a_sound_installation_passes_and_nothing_is_sent_or_stored(pack):
    add_editor(pack)
    with serving(pack):
        before = pack.dump()
        assert failures(pack, code=0) == {}
        assert "reaches this installation" in pack.cli("doctor").out
    assert (pack.dump(), pack.relay.tried) == (before, [])


def test_every_fault_is_found_in_one_run(pack):
    (pack.folder / "mine/confirm").mkdir(parents=True)
    (pack.folder / "mine/confirm/body.html").write_text('<img src="https://t.example/p.gif">')
    pack.configure(
        newsletter={"templates": "mine", "postal_address": None, "base_url": "http://127.0.0.1:1"},
        ledger={"query": "select nope from cards"},
        smtp={"security": "starttls", "provider": "postmark"},
    )
    found = failures(pack)
    expected = {
        "Ledger": "nope",
        "Templates": "remote image",
        "Relay": "STARTTLS",
        "Postal address": "postal_address",
        "Base URL": "serve",
    }
    assert found.keys() == expected.keys()
    assert all(text in found[check] for check, text in expected.items())
    assert "server-wide open tracking" in pack.cli("doctor", code=1).out


def test_a_refused_sign_in_is_found(new_pack):
    pack = new_pack(auth_require_tls=False)
    pack.configure(
        smtp={"username": "me", "password": "wrong"}, newsletter={"base_url": "http://127.0.0.1:1"}
    )
    assert "the password" in failures(pack)["Relay"]


def test_another_installation_at_the_base_url_is_noticed(pack, new_pack):
    with serving(new_pack()) as url:
        pack.configure(newsletter={"base_url": url})
        assert "Something else answers" in failures(pack)["Base URL"]


def test_a_missing_database_or_configuration_is_a_finding(pack):
    pack.configure(database={"url": "sqlite:///other.db"}, newsletter={"base_url": "http://127.0.0.1:1"})
    assert "notifier init" in failures(pack)["Database"]
    assert "notifier init" in run_cli("--config", pack.folder / "none.toml", "doctor", code=2).out
