"""`notifier bounces` and `notifier dkim`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from notifier.cli.shared_options import AsJson, Yes, group, input_file, opened, settings
from notifier.cli.terminal import confirm, print_json, print_table, warn, yes_or_no
from notifier.core.text import count

bounces = group("Bounces and complaints.")
dkim = group("The key that signs mail.")

Files = Annotated[
    list[Path], typer.Argument(metavar="FILE...", help="One mail in each; - is standard input.")
]


@bounces.command()
def ingest(files: Files, as_json: AsJson = False) -> None:
    """Act on the reports that are about mail we sent."""
    results = []
    with opened() as news:
        for name, raw in _mails(files):
            ingested = news.delivery.ingest_report(raw)
            results.append({"file": name, **vars(ingested)})
    if as_json:
        print_json(results)
        return
    for result in results:
        print(f"{result['file']}: {result['kind']}, {result['why']}.")


@bounces.command()
def explain(files: Files, as_json: AsJson = False) -> None:
    """Only say what each report is. Needs no configuration."""
    from notifier.core.text import one_line
    from notifier.delivery.feedback import mailed_reports

    records = []
    rows = []
    for name, raw in _mails(files):
        report = mailed_reports.parse(raw).reports[0]
        status = one_line(report.status)
        records.append(
            {
                "file": name,
                "kind": report.kind,
                "recipient": report.recipient or None,
                "status": status or None,
                "certain": report.suppresses,
            }
        )
        rows.append((name, report.kind, report.recipient or "", status, yes_or_no(report.suppresses)))
    if as_json:
        print_json(records)
    else:
        print_table(("File", "Kind", "Recipient", "Status", "Suppresses alone"), rows)


@bounces.command("list")
def list_(as_json: AsJson = False) -> None:
    """List the bounces that came from the relay's own replies, by day and reason."""
    with opened() as news:
        found = news.delivery.bounces()
    if as_json:
        print_json(found)
    elif found:
        rows = [(one.id, one.day, one.bounces, one.suppressed, one.reason) for one in found]
        print_table(("Group", "Day", "Bounces", "Suppressed", "Reason"), rows)
    else:
        print("No reply of the relay counts against a reader.")


@bounces.command()
def undo(
    group_id: Annotated[str, typer.Argument(metavar="GROUP", help="As `bounces list` shows it.")],
    yes: Yes = False,
) -> None:
    """Take back a group of bounces that were the relay's fault."""
    confirm("Stop counting these bounces, and mail their readers again?", yes)
    with opened() as news:
        back = news.delivery.undo_bounces(group_id)
    print(f"Subscribed again: {count(back, 'reader')}. `notifier digest retry ID` sends what they missed.")


@dkim.command()
def keygen() -> None:
    """Make the key if there is none, and print its DNS record."""
    from notifier.config.settings import Dkim
    from notifier.delivery.sending import dkim_keys
    from notifier.mail.dkim import zone_line

    loaded = settings()
    wanted = loaded.dkim
    if wanted is None:
        domain = loaded.newsletter.sender.domain
        wanted = Dkim(domain=domain, selector="pack", key_file=loaded.folder / "dkim.pem")
    is_new = dkim_keys.create_key(wanted)
    signer = dkim_keys.load_signer(wanted)
    done = "Wrote a new key to" if is_new else "Kept the key in"
    print(f"{done} {wanted.key_file}. Publish this TXT record:\n")
    print(f"Name:  {signer.record_name}\nValue: {signer.record}\n")
    print(f"Or, in a zone file:\n\n{zone_line(signer)}")
    if not loaded.dkim:
        warn(
            f'\nThen add to the configuration:\n\n[dkim]\ndomain = "{wanted.domain}"\n'
            'selector = "pack"\nkey_file = "dkim.pem"'
        )


def _mails(files: list[Path]) -> Iterator[tuple[str, bytes]]:
    from notifier.delivery.feedback.mailed_reports import MOST_BYTES

    for path in files:
        with input_file(path) as stream:
            yield str(path), stream.read(MOST_BYTES)
