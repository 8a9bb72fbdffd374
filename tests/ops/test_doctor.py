import socketserver
import threading

import dns.message
import dns.rcode
import dns.rrset
import pytest

from notifier.delivery.sending.dkim_keys import create_key, load_signer
from notifier.ops.doctor.dns_checks import DnsChecks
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
            name, kind = response.question[0].name, response.question[0].rdtype.name
            key = name.to_text(omit_final_dot=True)
            texts = self.server.records.get(key if kind == "TXT" else f"{kind} {key}")
            quoted = [f'"{text[:200]}" "{text[200:]}"' if kind == "TXT" else text for text in texts or ()]
            response.answer += [dns.rrset.from_text_list(name, 60, "IN", kind, quoted)] * bool(texts)
            response.set_rcode(dns.rcode.NOERROR if texts else dns.rcode.NXDOMAIN)
            socket.sendto(response.to_wire(), self.client_address)

    pack.configure(dkim={"domain": "example.org", "selector": "s", "key_file": "k.pem"})
    create_key(pack.site.settings.dkim)
    with socketserver.UDPServer(("127.0.0.1", 0), Answer) as server:
        server.address = f"127.0.0.1#{server.server_address[1]}"
        server.records = {
            "example.org": ["v=spf1 mx -all", "some-verification=1"],
            "MX example.org": ["10 mail.example.org."],
            "A mail.example.org": ["192.0.2.1"],
            "relay.example.net": ["v=spf1 ip4:192.0.2.0/24 ip6:2001:db8::/32 -all"],
            "open.example.net": ["v=spf1 all"],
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


def levels(pack, zone):
    return {finding.check: finding for finding in DnsChecks(pack.site.settings, zone.address).check()}


@pytest.mark.parametrize(("provider", "level"), [("sendgrid", "ok"), ("microsoft365", "fail")])
def test_our_spf_record_is_needed_unless_the_provider_has_its_own_return_path(pack, zone, provider, level):
    zone.records["example.org"] = None
    pack.configure(smtp={"provider": provider})
    assert levels(pack, zone)["SPF"].level == level


def test_spf_is_judged_as_receivers_judge_it(pack, zone):
    relay = "include:relay.example.net "
    for terms, fault in {
        "MX A:mail.example.org/24//64 ~ALL": "",
        "redirect=relay.example.net": "",
        "exists:%{ir}.%{v}._spf.example.net other=thing exp=why.example.org -all": "",
        f"{relay * 10}-all": "",
        "mx redirect=gone.example.net ?all": "",
        "include: relay.example.net -all": '"include:"',
        "include:relay -all": '"include:relay"',
        "inlcude:relay.example.net -all": "inlcude",
        "mx, -all": '"mx,"',
        "mx -all ip4:192.0.2.999": "192.0.2.999",
        "ip4:192.0.2.0/33 -all": "/33",
        "ip6:192.0.2.1 -all": "ip6",
        "a:192.0.2.1 -all": "a:192",
        "redirect=relay.example.net redirect=relay.example.net": "cannot read",
        "mx include:gone.example.net -all": "gone.example.net, which has no SPF",
        "include:%{d}.example.net -all": "example.org.example.net, which has no SPF",
        f"{relay * 10}mx -all": "more than 10",
        "include:example.org -all": "more than 10",
        "a:x.example.org a:y.example.org mx:z.example.org mx -all": "find nothing",
        "include:open.example.net -all": "anyone",
        "ip4:0.0.0.0/0 -all": "anyone",
        "-all mx": "nobody",
        "a ~mx -all": "nobody",
    }.items():
        zone.records["example.org"] = [f"v=spf1 {terms}", "v=spf10 mx"]
        found = levels(pack, zone)["SPF"]
        assert (found.level, fault in found.message) == ("fail" if fault else "ok", True), (terms, found)
    zone.records["example.org"] = ["v=spf1 mx -all include:gone.example.net"]
    assert levels(pack, zone)["SPF"].level == "warn"


def test_dmarc_is_judged_as_receivers_judge_it(pack, zone):
    for records, level in {
        ("v = DMARC1 ; P=Reject; rua=mailto:a@example.org;",): "ok",
        ("v=DMARC1; p=none", "v=DMARC10; p=none"): "ok",
        ("v=DMARC10; p=none",): "fail",
        ("v=dmarc1; p=none",): "fail",
        ("p=none; v=DMARC1",): "fail",
        ("v=DMARC1 p=none",): "fail",
        ("v=DMARC1; p=none", "v=DMARC1; p=reject"): "fail",
        ("v=DMARC1; p=none; p=reject",): "fail",
        ("v=DMARC1; p=none; rua=mailto:a@example.org ruf=mailto:b@example.org",): "warn",
        ("v=DMARC1; p=none; rua=mailto:a@example.org,b@example.org",): "warn",
        ("v=DMARC1; p=none; rua=mailto:a@example.org, mailto:b@example.org!10m",): "ok",
        ("v=DMARC1; p=rejected",): "fail",
        ("v=DMARC1; p=none; sp=never",): "fail",
        ("v=DMARC1; rua=mailto:a@example.org",): "warn",
        ("v=DMARC1; p=none; pct=150; rua=a@example.org",): "warn",
    }.items():
        zone.records["_dmarc.example.org"] = records
        assert levels(pack, zone)["DMARC"].level == level, records


@pytest.mark.parametrize(("provider", "signature"), [("postmark", "ok"), ("ses", "warn")])
def test_a_provider_has_its_own_return_path_and_may_break_our_signature(pack, zone, provider, signature):
    zone.records["example.org"] = ["v=spf1 -all"]
    pack.configure(smtp={"provider": provider})
    found = {check: finding.level for check, finding in levels(pack, zone).items()}
    assert found == {"SPF": "ok", "DKIM": signature, "DMARC": "ok", "Alignment": signature}


def test_a_name_server_lets_one_rehearse_on_loopback(pack, zone):
    pack.configure(newsletter={"base_url": "http://127.0.0.1:1"})
    found = pack.cli("doctor", "--json", "--nameserver", zone.address, code=1).json()
    assert {"SPF", "DKIM", "DMARC"} <= {one["check"] for one in found if one["level"] == "ok"}


def test_a_ledger_in_files_and_a_brand_are_checked(pack):
    pack.configure(
        newsletter={"base_url": "http://127.0.0.1:1"},
        ledger={"url": None, "query": None, "git": str(pack.folder / "gone")},
        brand={"logo": "gone.png"},
    )
    found = failures(pack)
    assert ("gone" in found["Ledger"], "gone.png" in found["Brand"]) == (True, True)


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


@pytest.mark.parametrize(
    ("web", "warned"),
    [
        ({}, False),
        ({"trusted_proxies": []}, True),
        ({"host": "0.0.0.0"}, True),
        ({"host": "0.0.0.0", "trusted_proxies": ["192.0.2.1"]}, False),
    ],
)
def test_only_a_proxy_that_may_not_be_trusted_is_warned_of(pack, web, warned):
    pack.configure(web=web, newsletter={"base_url": "https://127.0.0.1:1"})
    checks = [finding["check"] for finding in pack.cli("doctor", "--json", code=1).json()]
    assert ("Proxy" in checks) == warned
    assert checks.count("Database") == 1
