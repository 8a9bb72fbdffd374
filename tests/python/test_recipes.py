"""Each recipe in docs/python.md is run as it is written, in a process of its own."""

import re
import subprocess
import sys
import tomllib
from contextlib import contextmanager
from pathlib import Path

import httpx2
import pytest

from notifier import Newsletter, config
from tests.support.desk import Fields
from tests.support.installation import Installation
from tests.support.pack import ANN, BOB, EDITOR
from tests.support.servers import free_port, is_listening, wait_until

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs/python.md").read_text("utf-8")
RECIPES = dict(re.findall(r"```python\n# (\S+)\n(.*?)```", MANUAL, re.DOTALL))
DJANGO_PROJECT = {
    "mysite/__init__.py": "",
    "mysite/settings.py": (
        "SECRET_KEY = 'test'\nROOT_URLCONF = 'mysite.urls'\nALLOWED_HOSTS = ['127.0.0.1']\n"
        "INSTALLED_APPS = ['reviews']\nMIDDLEWARE = ['django.middleware.csrf.CsrfViewMiddleware']\n"
        "DATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3', 'NAME': 'db.sqlite3'}}\n"
    ),
    "mysite/urls.py": (
        "from django.http import HttpResponse\nfrom django.urls import path\n"
        "from reviews.models import Benchmark\n\n"
        "def review(request, slug, verdict):\n"
        "    values = {'name': slug.upper(), 'verdict': verdict, 'is_draft': slug == 'secret'}\n"
        "    Benchmark.objects.update_or_create(slug=slug, defaults=values)\n"
        "    return HttpResponse('Saved by Django')\n\n"
        "urlpatterns = [path('review/<slug>/<verdict>', review)]\n"
    ),
    "reviews/__init__.py": "",
    "reviews/models.py": (
        "from django.db import models\n\nclass Benchmark(models.Model):\n"
        "    slug = models.SlugField(primary_key=True)\n    name = models.TextField()\n"
        "    verdict = models.TextField()\n    is_draft = models.BooleanField()\n"
    ),
}
FIRST_REVIEW = "Benchmark.objects.create(slug='helm', name='HELM', verdict='Promising', is_draft=False)"
SQLALCHEMY_MODELS = """
from sqlalchemy import create_engine
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

engine = create_engine("sqlite:///site.db")

class Base(DeclarativeBase):
    pass

class Benchmark(Base):
    __tablename__ = "benchmarks"
    slug: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str]
    verdict: Mapped[str] = mapped_column("order")
    is_draft: Mapped[bool]

Base.metadata.create_all(engine)
"""
# It uses each part of the front door once.
FIRST_PROGRAM = """
from notifier import Newsletter

with Newsletter.open("config.toml") as news:
    news.scan()
    draft = news.digests.draft()
    news.digests.approve(draft.fingerprint)
    news.subscribers.request("ann@example.org")
    news.send()
    app = news.app()
    with news.running():
        ...
"""


class Site(Installation):
    """A publisher's folder, with the recipes in it and one card in its ledger."""

    def __init__(self, folder, pack):
        self.relay, self.port = pack.relay, free_port()
        self.origin = f"http://127.0.0.1:{self.port}"
        super().__init__(folder, pack.smtp.port, newsletter={"base_url": f"{self.origin}/news"})
        self.sql("insert into cards (id, title, status) values ('helm', 'HELM', 'Promising')")
        self.cli("init")
        self.write(RECIPES)

    def write(self, files):
        for name, text in files.items():
            (self.folder / name).parent.mkdir(exist_ok=True)
            (self.folder / name).write_text(text, "utf-8")

    def run(self, *arguments):
        done = subprocess.run(self.python(*arguments), cwd=self.folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done

    def with_news_for(self, reader):
        self.cli("scan")
        self.write({"list.csv": f"email\n{reader}\n"})
        self.cli("subscribers", "import", self.folder / "list.csv", "--consented")
        self.sql("update cards set status = 'Solid'")

    @contextmanager
    def served(self, app):
        """Yields a browser. The site must then stop cleanly, with nothing in its log."""
        command = self.python("-m", "uvicorn", app, "--port", self.port, "--log-level", "error")
        with subprocess.Popen(command, cwd=self.folder, stderr=subprocess.PIPE, text=True) as server:
            try:
                wait_until(lambda: is_listening(self.port) or server.poll() is not None)
                assert server.poll() is None, server.stderr.read()
                with httpx2.Client(base_url=self.origin, trust_env=False) as browser:
                    yield browser
            finally:
                server.terminate()
            assert server.communicate(timeout=60)[1] == ""

    def mail_to(self, reader, number):
        wait_until(lambda: len(self.relay.to(reader)) >= number)
        return self.relay.to(reader)[number - 1]

    def join(self, browser, below, reader):
        browser.post(f"{below}/subscribe", data={"email": reader}).raise_for_status()
        confirmation = self.mail_to(reader, 1)
        browser.post(confirmation.link("confirm")).raise_for_status()
        return confirmation


@pytest.fixture
def site(empty, tmp_path):
    return Site(tmp_path, empty)


def approve_the_news(news):
    news.scan()
    news.digests.approve(news.digests.draft().fingerprint)


def reads_and_leaves(site, browser):
    """Approves the news, and returns the digest that Ann gets and unsubscribes by."""
    with Newsletter.open(site.config_file) as news:
        approve_the_news(news)
        digest = site.mail_to(ANN, 2)
        one_click = digest.message["List-Unsubscribe"].strip("<>")
        assert browser.post(one_click, data={"List-Unsubscribe": "One-Click"}).status_code == 200
        assert news.subscribers.get(ANN).status == "unsubscribed"
    return digest


def test_every_recipe_is_tried_here():
    tried = {"example", "fastapi_site", "asgi", "newsletter", "two_languages", "tasks"}
    assert {name.removesuffix(".py") for name in RECIPES} == tried


def test_the_first_example_sends_a_digest_and_a_request_to_confirm(site):
    site.with_news_for(BOB)
    site.run("example.py")
    assert site.mail_to(BOB, 1).subject == "HELM is now Solid"
    assert [mail.link("confirm") != "" for mail in site.relay.to(ANN)] == [True]


@pytest.mark.rehearsal
def test_a_program_runs_from_a_wheel_outside_the_checkout(site, tmp_path_factory):
    built = tmp_path_factory.mktemp("wheel")
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", built], cwd=ROOT, check=True
    )
    site.run("-m", "pip", "install", "--no-deps", "--no-index", "--target", site.folder, *built.glob("*.whl"))
    site.with_news_for(BOB)
    site.write({"first.py": FIRST_PROGRAM + "\nimport notifier\nprint(notifier.__file__)"})
    assert site.run("first.py").stdout.startswith(str(site.folder))
    assert sorted(mail.recipient for mail in site.relay.mails) == [ANN, BOB]


@pytest.mark.rehearsal
def test_mounted_in_fastapi_a_reader_joins_gets_a_digest_and_leaves(site):
    site.cli("scan")
    with site.served("fastapi_site:app") as browser:
        home = browser.get("/news", follow_redirects=True)
        stylesheet = re.search(r'href="(/news/static/site.css[^"]*)"', home.text)[1]
        assert browser.get(stylesheet).status_code == 200
        site.join(browser, "/news", ANN)
        site.sql("update cards set status = 'Solid'")
        assert reads_and_leaves(site, browser).subject == "HELM is now Solid"
        assert (browser.get("/docs").status_code, dict(browser.cookies)) == (200, {})


@pytest.mark.rehearsal
def test_beside_django_its_own_table_is_the_ledger(site):
    site.write(DJANGO_PROJECT)
    site.run("-m", "django", "migrate", "--run-syncdb", "--settings", "mysite.settings")
    site.configure(**tomllib.loads(re.search(r"```toml\n(.*?)```", MANUAL, re.DOTALL)[1]))
    site.run("-m", "django", "shell", "--settings", "mysite.settings", "-c", FIRST_REVIEW)
    site.cli("scan")
    with site.served("asgi:application") as browser:
        site.join(browser, "/news", ANN)
        assert browser.get("/review/helm/Solid").text == "Saved by Django"
        browser.get("/review/secret/Solid")
        digest = reads_and_leaves(site, browser)
    assert (digest.subject, "SECRET" in digest.text) == ("HELM is now Solid", False)


def test_a_sqlalchemy_model_gives_the_query(site):
    program = """
from sqlalchemy.orm import Session
from models import Benchmark, engine
from newsletter import news

with Session(engine) as session:
    session.add(helm := Benchmark(slug="helm", name="HELM", verdict="Promising", is_draft=False))
    session.commit()
    news.scan()
    helm.verdict = "Solid"
    session.add(Benchmark(slug="secret", name="Secret", verdict="Solid", is_draft=True))
    session.commit()
news.scan()
print(news.digests.draft().subject)
"""
    site.write({"models.py": SQLALCHEMY_MODELS, "program.py": program})
    assert site.run("program.py").stdout == "HELM is now Solid\n"


@pytest.mark.rehearsal
def test_two_newsletters_in_one_process_share_no_reader_cookie_limit_or_job(site):
    site.configure(newsletter={"base_url": site.origin}, signup={"per_client_hour": 2})

    def opened(language):
        own = {"database": {"url": f"sqlite:///news-{language}.db"}}
        own["newsletter"] = site.settings["newsletter"] | {"base_url": f"{site.origin}/{language}"}
        return Newsletter.open(config.from_mapping(site.settings | own, site.folder))

    with site.served("two_languages:app") as browser, opened("en") as english, opened("de") as german:
        assert "Confirm" in site.join(browser, "/en", ANN).subject
        asked = [browser.post("/en/subscribe", data={"email": f"{n}@example.org"}) for n in range(2)]
        assert [answer.status_code for answer in asked] == [200, 429]
        assert "bestätig" in site.join(browser, "/de", BOB).subject.lower()
        assert [[one.email for one in news.subscribers.page()] for news in (english, german)] == [
            [ANN],
            [BOB],
        ]

        for news in (english, german):
            news.editors.add(EDITOR, "correct horse")
        form = Fields(browser.get("/en/desk/sign-in").text).values
        browser.post("/en/desk/sign-in", data=form | {"email": EDITOR, "password": "correct horse"})
        assert {cookie.path for cookie in browser.cookies.jar} == {"/en/desk"}
        session = {"cookie": f"desk={browser.cookies['desk']}"}
        assert [browser.get(f"/{one}/desk/", headers=session).status_code for one in ("en", "de")] == [
            200,
            303,
        ]

        wait_until(lambda: english.status().last_scan and german.status().last_scan)
        site.sql("update cards set status = 'Solid'")
        english.scan()
        approve_the_news(german)
        assert site.mail_to(BOB, 2).subject == "HELM ist jetzt Solid"
        assert (len(site.relay.to(ANN)), english.digests.draft().item_count) == (1, 1)


@pytest.mark.rehearsal
def test_the_sites_own_scheduler_sends_even_while_the_ledger_is_away(site):
    turn = ("-c", "import tasks; tasks.run_newsletter()")
    site.with_news_for(BOB)
    site.run(*turn)
    site.cli("digest", "approve", "--yes")
    site.run(*turn)
    assert [mail.subject for mail in site.relay.mails] == ["HELM is now Solid"]
    site.sql("drop table cards")
    with Newsletter.open(site.config_file) as news:
        news.subscribers.request(ANN)
    assert "cards" in site.run(*turn).stderr
    assert len(site.relay.to(ANN)) == 1
