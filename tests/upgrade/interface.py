"""Lists all that a program may be written against, by looking at the product and by using it."""

import json
import re
from typing import Literal, get_args, get_origin

import typer.main
from prometheus_client.parser import text_string_to_metric_families

from notifier import cli as command_line
from notifier.config import Settings
from notifier.delivery.sending.sender import Sender
from notifier.digests.releases import digest_progress
from notifier.store.state_keys import LAST_ACCEPTED
from tests.support.pack import ANN, BOB, CAT, EDITOR
from tests.support.routes import routes
from tests.upgrade.observing import UNPROMISED, cli, masked

_ITEM = ["card_id", "kind", "title", "link", "summary", "topics", "caveat", "evidence", "note"]
_CHANGE = ["field", "label", "old", "new", "path"]
_COMMON = [f"newsletter.{name}" for name in ("name", "description", "postal_address", "url")] + ["test"]
_LINKS = ["manage_url", "unsubscribe_url"]
_NEWS = [
    *("intro", "more", "web_url", "follows_everything", "intro | markdown", "intro | plain"),
    *("headline is string", "preheader is string", "items | length | counted('item')"),
    *(f"items[0].{name}" for name in _ITEM),
    *(f"items[0].changes[0].{name}" for name in _CHANGE),
    *("items[0].changes[0].label | sentence", "items[0].notices | length", *_LINKS),
]
TEMPLATE_VARIABLES = {
    "digest": _NEWS,
    "roundup": [*_NEWS[4:], "more", "follows_everything", "cadence", "'/roundup/' in web_url"],
    "correction": [
        *(f"item.{name}" for name in _ITEM),
        "notice.at | date",
        "notice.note",
        "notice.withdrawn",
        *_LINKS,
    ],
    "confirm": ["confirm_url", "days", "imported"],
    "manage": _LINKS,
    "data": ["record | map('length') | unique | list"],
    "alert": ["title is string", "message is string", "desk_url", "reminder"],
}
_VARIABLES_OF_FORMAT_2 = {
    "digest": [
        *("brand.light.accent is string", "brand.dark.accent is string", "footer_links | length"),
        *("language.tag", "language.direction", "_('Subscribe')", "1234 | number"),
        *("groups | length", "unnamed", "overview | length"),
        *("items[0].results | length", "items[0].more_results"),
    ],
    "account": ["invited", "admin", "with_password", "link_url is string", "lifetime"],
}
_CARDS = """
- {id: a, title: Card a, status: Promising, topics: [Safety], summary: One. Two., caveats: [Slow.],
   url: "https://example.org/a", evidence: [{subject: M, score: 1, source: Lab, date: 2026-05-28}]}
- {id: b, title: Card b, status: Promising}
- {id: c, title: Card c, status: draft}
"""
_REPORT = f"From: MAILER-DAEMON@example.org\nX-Failed-Recipients: {CAT}\n\n550 5.1.1 User unknown\n"


def describe(pack, stored_format=1):
    """`pack` is an empty installation, used as far as that format's release allowed. Returns plain JSON."""
    _print_variables(pack, stored_format)
    pack.use_builtin_ledger()
    found = {
        "commands": dict(_commands(typer.main.get_command(command_line.app), "notifier")),
        "configuration": dict(_keys(pack)),
        "routes": {f"{method} {path}": True for method, path in routes("/", "*") if "/desk" not in path},
        "desk pages": {path: True for method, path in routes("/desk", "*") if method == "GET"},
        **_Session(pack).play(stored_format),
        "template variables": _variables(pack),
    }
    return json.loads(json.dumps(found, default=str).replace(str(pack.folder), "FOLDER"))


def _commands(command, name):
    """Each command's arguments by their position, and its options by their flags."""
    arguments = [one for one in command.params if one.param_type_name == "argument"]
    options = {flag: one for one in command.params if one not in arguments for flag in one.opts}
    yield name, {key: _parameter(one) for key, one in (*enumerate(arguments), *options.items())}
    for word, below in getattr(command, "commands", {}).items():
        yield from _commands(below, f"{name} {word}")


def _parameter(parameter):
    """Only what a caller can rely on: a parameter may gain choices, or stop being required."""
    annotation = parameter.type_descriptor.annotation
    choices = get_args(annotation) if get_origin(annotation) is Literal else ()
    traits = {
        "repeats": parameter.multiple or parameter.nargs < 0,
        "takes no value": getattr(parameter, "is_flag", False),
        "optional": not parameter.required,
        "default": parameter.default,
        **{f"takes {choice}": True for choice in choices},
    }
    return {trait: value for trait, value in traits.items() if value}


def _keys(pack):
    """Each key with its default."""
    for section, field in Settings.model_fields.items():
        model = (get_args(field.annotation) or [field.annotation])[0]
        for key, info in model.model_fields.items():
            yield f"{section}.{info.alias or key}", "required" if info.is_required() else info.default


def _print_variables(pack, stored_format):
    """Overrides every text part with one that prints each documented variable."""
    documented = dict(TEMPLATE_VARIABLES)
    if stored_format >= 2:
        for kind, variables in _VARIABLES_OF_FORMAT_2.items():
            documented[kind] = [*documented.get(kind, ()), *variables]
    for kind, variables in documented.items():
        lines = [f"{kind}: {name} = {{{{ {name} }}}}" for name in (*_COMMON, "subject is string", *variables)]
        (pack.folder / "mine" / kind).mkdir(parents=True)
        (pack.folder / "mine" / kind / "body.txt").write_text("\n".join(lines))
    pack.configure(newsletter={"templates": "mine"})


def _variables(pack):
    lines = [line for mail in reversed(pack.relay.mails) for line in mail.text.splitlines() if " =" in line]
    own_links = re.compile(r"(/(?:confirm|manage|unsubscribe)/)[\w-]+")
    return dict(own_links.sub(r"\1TOKEN", line).partition(" =")[::2] for line in lines)


class _Session:
    """A newsletter's first days through the command line and HTTP, with every answer noted."""

    def __init__(self, pack):
        self.pack, self.calls, self.bearer = pack, {}, {}

    def run(self, line, code=0, stdin="", mask=()):
        """Fails unless the command exits with `code`."""
        words = [self.pack.folder / word[2:] if word.startswith("./") else word for word in line.split()]
        done = cli(self.pack, *words, code=code, stdin=stdin)
        answer = done.json() if "--json" in words and done.out else None
        self.note(line, answer, mask, exit=code)
        return answer or done.out

    def call(self, line, body=None, mask=(), **values):
        method, path = line.format(**values).split()
        response = self.pack.web.request(method, path, json=body, headers=self.bearer)
        answer = response.json() if response.content else None
        self.note(line, answer, mask, status=response.status_code)
        return answer

    def note(self, line, answer, mask, **outcome):
        self.calls[f"{len(self.calls):02} {line}"] = {**outcome, "json": masked(answer, {*UNPROMISED, *mask})}

    def play(self, stored_format):
        self.set_up()
        self.send_a_digest()
        self.use_the_api()
        text = self.pack.web.get("/metrics", headers=self.bearer).text
        metrics = {
            " ".join([sample.name, *map("=".join, sample.labels.items())]): [family.type, sample.value]
            for family in text_string_to_metric_families(text)
            for sample in family.samples
        }
        self.run("backup ./backup.db")
        self.run("lift-hold", code=1)
        self.run("restore ./backup.db --yes")
        self.run("send --json", code=1)
        self.run("status --json", mask=["title", "since"])
        self.run("lift-hold")
        if stored_format >= 2:
            self.use_what_format_2_added()
        return {"calls": self.calls, "metrics": metrics}

    def set_up(self):
        folder = self.pack.folder
        (folder / "cards.yaml").write_text(_CARDS)
        (folder / "news.yaml").write_text(_CARDS.replace("Promising", "Solid"))
        (folder / "report.eml").write_text(_REPORT)
        (folder / "list.csv").write_text(
            f"email,status,cadence\n{ANN},active,each\n{BOB},active,daily\n{CAT},active,each\n"
            "gone@example.org,unsubscribed,\nnonsense,active,\n"
        )
        self.run("nonsense", code=2)
        self.run(f"editors add {EDITOR} --admin --password-stdin", stdin="an example password")
        self.run("editors list --json")
        scopes = "cards,digests,approve,signup,subscribers,metrics"
        self.bearer = {"authorization": f"Bearer {self.run(f'tokens add site --scope {scopes}').strip()}"}
        self.run("tokens list --json")
        self.run("ledger import ./missing.yaml", code=2)
        self.run("ledger import ./cards.yaml --json")
        self.run("ledger check --json")
        self.run("ledger inspect ./ledger.db --json")
        self.run("subscribers import ./list.csv", code=2)
        self.run("subscribers import ./list.csv --consented --dry-run --json")
        self.run("subscribers import ./list.csv --consented --json")
        self.calls["subscribers export"] = self.run("subscribers export").splitlines()[0].split(",")[:10]
        self.run("subscribers show nobody@example.org", code=1)
        self.calls["subscribers show"] = cli(self.pack, "subscribers", "show", ANN, "--json").json()[0]
        self.run("bounces explain ./report.eml --json")
        self.run("bounces ingest ./report.eml --json")

    def send_a_digest(self):
        pack = self.pack
        self.run("digest show --json")
        self.run("ledger import ./news.yaml --json")
        self.run("scan --json")
        self.run("digest hold b")
        self.run("digest edit --subject Mine --intro *Hello* --note a=Noted")
        pack.clock.advance(minutes=10)
        self.run("send --json")
        self.run("digest approve --fingerprint stale", code=1)
        self.run("digest approve --yes --json --at 2026-06-01T10:00")
        self.run("status --json")
        self.run("digest cancel")
        self.run("digest approve --yes --json")
        self.run("digest pause", code=1)
        self.send_with_a_dead_address()
        self.run("digest list --json")
        self.run("digest show 99 --json", code=1)
        self.run("digest correct 2 a --note Sorry. --mail")
        self.run("baseline --json")
        pack.web.post("/manage", data={"email": ANN})
        pack.web.post(pack.link("manage", ANN), data={"action": "copy"})
        self.call("POST /subscribe", {"email": "new@gmial.com"})
        self.call("POST /subscribe", {"email": "nonsense"})
        pack.clock.advance(days=1)
        self.run("send --json")

    def send_with_a_dead_address(self):
        """Sends until the relay's "no such address" is believed, and takes back the time that this needs."""
        pack, began = self.pack, self.pack.clock.now
        pack.relay.on_rcpt = {CAT: "550 5.1.1 User unknown"}.get
        self.run("send --json")
        pack.do(lambda tx: tx.set_state(LAST_ACCEPTED, tx.now))
        pack.clock.advance(minutes=1)
        Sender(pack.site).run(until_idle=True)
        pack.do(digest_progress.update_states)
        pack.clock.now = began

    def use_the_api(self):
        self.call("GET /healthz")
        self.call("PUT /api/v1/cards/d", {"title": "Card d", "status": "Solid"})
        self.call("POST /api/v1/cards", {"cards": [{"id": "e", "status": "draft"}], "dry_run": True})
        self.call("POST /api/v1/cards", {"cards": [{"title": "No id"}]})
        self.call("GET /api/v1/cards?limit=2")
        self.call("GET /api/v1/cards/d")
        self.call("DELETE /api/v1/cards/c")
        self.call("GET /api/v1/cards/nothing")
        self.call("POST /api/v1/scan")
        self.call("PATCH /api/v1/digests/draft", {"subject": "Late", "fingerprint": "stale"})
        draft = self.call("PATCH /api/v1/digests/draft", {"subject": "Mine", "notes": {"d": "Noted"}})
        self.call("GET /api/v1/digests/draft")
        self.call("POST /api/v1/digests/draft/approve", {"fingerprint": draft["fingerprint"]})
        self.call("GET /api/v1/digests?limit=1")
        self.call(f"GET /api/v1/digests/{draft['id']}")
        self.call("POST /api/v1/subscribers", {"email": "api@example.org", "topics": ["Safety"]})
        # Ids follow the keyed hash of the address, so they differ between installations.
        ann = self.call("POST /api/v1/subscribers/lookup", {"email": ANN}, mask=["id"])["id"]
        self.call("GET /api/v1/subscribers/{id}", mask=["id"], id=ann)
        self.call("POST /api/v1/subscribers/{id}/unsubscribe", mask=["id"], id=ann)
        self.call("POST /hooks/postmark", {})
        self.call("POST /hooks/nobody", {})

    def use_what_format_2_added(self):
        pack = self.pack
        self.run("editors invite invited@example.org")
        self.run("editors list --json")
        self.run("ledger rename b bee")
        self.run("subscribers requests")
        self.run("bounces list --json", mask=["group"])
        self.run("lift-hold --relay", code=1)
        self.call("PUT /api/v1/cards/a", {"title": "Card a", "status": "Retired"})
        self.call("POST /api/v1/scan?accept=true")
        self.run("digest approve --yes --json --at 2026-06-09T10:00")
        self.run("digest take-back")
        draft = self.call("GET /api/v1/digests/draft")
        approval = {"fingerprint": draft["fingerprint"], "at": "2026-06-09T10:00"}
        self.call("POST /api/v1/digests/draft/approve", approval)
        self.call("POST /api/v1/digests/{id}/pause", id=draft["id"])
        self.call("POST /api/v1/digests/{id}/send-now", id=draft["id"])
        self.run("send --json")
        self.call("POST /api/v1/digests/{id}/pause", id=draft["id"])
        self.call("POST /api/v1/digests/{id}/resume", id=draft["id"])
        self.call("POST /api/v1/digests/{id}/cancel", id=draft["id"])
        self.call("GET /api/v1/subscribers?limit=9", mask=["items", "next"])
        self.call("POST /api/v1/subscribers/erase", {"email": BOB})
        pack.send()
