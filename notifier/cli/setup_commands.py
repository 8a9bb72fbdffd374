"""`notifier init` and `notifier doctor`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from notifier.cli.inspect_commands import show_proposal
from notifier.cli.mapping_options import AllPublic
from notifier.cli.shared_options import AsJson, group, input_file, options
from notifier.cli.terminal import print_json, warn
from notifier.core.errors import NotifierError
from notifier.core.states import ProviderName
from notifier.core.text import count

if TYPE_CHECKING:
    from notifier.config import Settings
    from notifier.ops.doctor.findings import Finding

app = group()

_LEVEL_LABELS = {"ok": "ok", "warn": "warn", "fail": "FAIL"}


@app.command()
def init(
    name: Annotated[str, typer.Option(help="The newsletter's name.")] = "",
    base_url: Annotated[str, typer.Option(help="Where readers reach its pages.")] = "",
    sender: Annotated[str, typer.Option("--from", help="The address that mail comes from.")] = "",
    postal_address: Annotated[str, typer.Option(help="For every footer.")] = "",
    timezone: Annotated[str, typer.Option(help="Such as Europe/Berlin.")] = "",
    provider: Annotated[ProviderName | None, typer.Option(help="Fills in the relay and its limits.")] = None,
    region: Annotated[str, typer.Option(help="For SES, such as eu-west-1. For Mailgun, eu.")] = "",
    smtp_host: str = "",
    smtp_port: int = 0,
    smtp_username: str = "",
    database_url: Annotated[str, typer.Option(help="Instead of SQLite beside the configuration.")] = "",
    ledger: Annotated[
        str, typer.Option(metavar="SOURCE", help="Your cards, as for `ledger inspect --write`.")
    ] = "",
    all_public: AllPublic = False,
) -> None:
    """Set up, or upgrade the database.

    Writes a configuration if there is none. Safe to repeat.
    """
    from notifier import config
    from notifier.ops import first_setup

    path = config.config_path(options.config)
    newsletter = {
        "name": name,
        "base_url": base_url,
        "from": sender,
        "postal_address": postal_address,
        "timezone": timezone,
    }
    smtp = {"host": smtp_host, "port": smtp_port, "username": smtp_username}
    option_values = [*newsletter.values(), *smtp.values(), provider, database_url, ledger]
    has_options = any(option_values)
    if not path.exists():
        chosen: str = provider or "none"
        asks = sys.stdin.isatty() and not has_options
        if asks:
            chosen, region = _interview(newsletter, smtp)
        given: dict[str, dict[str, Any]] = {
            "newsletter": newsletter,
            "smtp": smtp,
            "database": {"url": database_url},
        }
        first_setup.write(path, first_setup.complete(given, chosen, region))
        print(f"Wrote {path}.")
        if ledger or asks:
            _offer_ledger(path, ledger, all_public=all_public)
    elif has_options:
        warn(f"{path} exists and was left as it is, so the options were not used. Edit it instead.")
    _initialise(config.load(path))


@app.command()
def doctor(
    as_json: AsJson = False,
    nameserver: Annotated[str, typer.Option(metavar="IP[#PORT]", help="Ask this DNS server.")] = "",
    received: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Check only this test mail, saved as it arrived.")
    ] = None,
) -> None:
    """Check the installation, with a fix for each failure."""
    from notifier.ops.doctor.examination import examine, examine_received

    if received is None:
        checks = examine(options.config, nameserver)
    else:
        with input_file(received) as stream:
            checks = examine_received(options.config, stream.read())
    findings = []
    for finding in checks:
        findings.append(finding)
        if not as_json:
            _print_finding(finding)
    if as_json:
        print_json(findings)
    failures = [finding for finding in findings if finding.level == "fail"]
    if failures:
        error = NotifierError(f"{count(len(failures), 'check')} failed.", "Each has its fix above.")
        # The first check is the configuration's, and a wrong configuration exits with 2 in every command.
        error.exit_code = 2 if findings[0].level == "fail" else 1
        raise error


def _print_finding(finding: "Finding") -> None:
    print(f"{_LEVEL_LABELS[finding.level]:<5} {finding.check:<15} {finding.message}")
    if finding.fix:
        print(f"{'':<21} → {finding.fix}")


def _initialise(settings: "Settings") -> None:
    """Creates or upgrades the database, and prints which. After creating it, prints the next steps."""
    from notifier.newsletter import Newsletter
    from notifier.ops import first_setup

    done = Newsletter.init(settings)
    if done.outcome == "created":
        print(f"Created the database {done.database}.\n\nNext:")
        for number, step in enumerate(first_setup.next_steps(settings), 1):
            print(f"  {number}. {step}")
    elif done.outcome == "up to date":
        print("The database is up to date.")
    elif done.copy:
        print(f"Upgraded the database to schema {done.schema}. A copy from before is {done.copy}")
    else:
        print(f"Upgraded the database to schema {done.schema}.")


def _offer_ledger(path: Path, given: str, *, all_public: bool) -> None:
    """Adds a [ledger] section for the `given` source, or for one that it asks for.

    A source that cannot be read is only reported, since the installation is whole without it.
    """
    from notifier.config import ledger_section
    from notifier.ops import first_setup

    source = given
    if not source:
        source = _ask("Where are your cards? A repository, folder, URL or database, or nothing for now", "")
    if not source:
        return
    chosen: dict[str, Any] = {}
    if all_public:
        chosen["hidden"] = {}
    try:
        section = show_proposal(source, chosen, first_setup.cache_for(path))
    except NotifierError as error:
        warn(f"{error}\nNo ledger is set up yet.")
        return
    if given or typer.confirm("\nUse this?", default=True):
        ledger_section.set_ledger(path, section)
        print(f"\nAdded it to {path}.")


def _interview(newsletter: dict[str, str], smtp: dict[str, object]) -> tuple[str, str]:
    """Puts a person's answers into both sections, and returns the provider and its region."""
    from notifier.delivery.providers import PROVIDERS

    newsletter["name"] = _ask_for_key("name", "The newsletter's name")
    newsletter["base_url"] = _ask_for_key("base_url", "Where readers will reach its pages")
    newsletter["from"] = _ask_for_key("from", "The address that mail comes from")
    newsletter["postal_address"] = _ask_for_key("postal_address", "A postal address for the footer")
    provider = region = ""
    while provider not in PROVIDERS:
        provider = _ask(f"Mail provider ({', '.join(PROVIDERS)})", "none").lower()
    if usual := PROVIDERS[provider].default_region:
        region = _ask("Its region", usual)
    if provider == "none":
        smtp["host"] = _ask("Your SMTP relay's host", "127.0.0.1")
    if not PROVIDERS[provider].username:
        smtp["username"] = _ask("The user name for the relay, if any", "")
    return provider, region


def _ask(question: str, default: str) -> str:
    return str(typer.prompt(question, default, show_default=bool(default))).strip()


def _ask_for_key(key: str, question: str) -> str:
    """Asks until the answer is a usable value for this key of [newsletter], and returns it."""
    from notifier import config
    from notifier.ops.first_setup import TRIAL

    while True:
        answer = _ask(question, TRIAL.get(key, ""))
        trial = {"newsletter": TRIAL | {key: answer}, "smtp": {"host": "x"}}
        try:
            config.from_mapping(trial, Path(), "Sorry")
        except NotifierError as error:
            warn(str(error))
        else:
            return answer
