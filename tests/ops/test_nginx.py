import ssl
from pathlib import Path

import httpx2
import pytest

from notifier.ops.service import Service, listen
from tests.support.certificates import make_certificate
from tests.support.pack import BOB
from tests.support.servers import Server, program

pytestmark = pytest.mark.slow

EXAMPLE = Path(__file__).parents[2] / "deploy" / "nginx.conf"


class Nginx(Server):
    """The example as it is, but for its ports and files."""

    user = None

    def __init__(self, upstream):
        self.nginx, self.upstream = program("nginx", "nginx-light"), upstream
        super().__init__()

    def prepare(self):
        self.certificate, example = make_certificate(self.folder), EXAMPLE.read_text()
        for old, new in {
            "listen 443": f"listen 127.0.0.1:{self.port}",
            "127.0.0.1:8000": f"127.0.0.1:{self.upstream}",
            "/etc/ssl/example.org/fullchain.pem": self.certificate,
            "/etc/ssl/example.org/privkey.pem": self.certificate,
            "/var/log/nginx": self.folder,
        }.items():
            assert old in example
            example = example.replace(old, str(new))
        temporary = "".join(
            f"{kind}_temp_path {self.folder}/{kind};"
            for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        top = f"daemon off; pid {self.folder}/pid; error_log {self.folder}/error.log; events {{}}"
        (self.folder / "nginx.conf").write_text(
            f"{top} http {{ access_log {self.folder}/access.log; {temporary}\n{example} }}"
        )

    def command(self):
        return [self.nginx, "-e", self.folder / "error.log", "-c", self.folder / "nginx.conf"]


def test_the_example_serves_a_path_and_logs_no_token_even_when_we_are_down(pack):
    with listen("127.0.0.1", 0) as listener, Nginx(listener.getsockname()[1]) as nginx:
        base = f"https://127.0.0.1:{nginx.port}/pack"
        pack.configure(newsletter={"base_url": base}, web={"trusted_proxies": ["127.0.0.1"]})
        with httpx2.Client(
            verify=ssl.create_default_context(cafile=nginx.certificate), trust_env=False
        ) as web:
            with Service(pack.site, ["web"], listener):
                assert 'action="/pack/subscribe"' in web.get(base).text
                web.post(f"{base}/subscribe", data={"email": BOB})
                links = [pack.send()[0].link("confirm")]
                web.post(links[0])
                pack.announce("a//b", "Solid")
                mail = pack.relay.to(BOB)[1]
                links += [mail.link("manage"), mail.link("unsubscribe")]
                assert web.get(f"{base}/cards/a%2F%2Fb").status_code == 200
                assert web.post(links[1], data={"cadence": "daily"}, follow_redirects=True).status_code == 200
                assert web.post(links[2], data={"List-Unsubscribe": "One-Click"}).status_code == 200
            assert web.get(links[2]).status_code == 502
        nginx.stop()
        logs = "".join(path.read_text() for path in nginx.folder.glob("*.log"))
    assert pack.statuses()[BOB] == "unsubscribed"
    assert "POST /pack/unsubscribe 200" in logs
    assert not any(secret in logs for secret in ("127.0.0.1", *(link[-20:] for link in links)))
