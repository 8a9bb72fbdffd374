"""Commands for whoever runs the installation."""

from notifier.cli.common import AsJson, group, print_json, reading
from notifier.text import count

app = group()


@app.command()
def status(as_json: AsJson = False) -> None:
    """Show what is waiting, and what needs attention."""
    from notifier.ops.status import status as look
    from notifier.times import say_duration

    with reading() as tx:
        found, now = look(tx), tx.now
    if as_json:
        print_json(found)
        return
    scanned = f"scanned {say_duration(now - found.last_scan)} ago" if found.last_scan else "not scanned yet"
    oldest = (
        f"; the oldest has waited {say_duration(now - found.oldest_waiting)}" if found.oldest_waiting else ""
    )
    lines = {
        "Ledger": f"{count(found.cards, 'card')}, {scanned}",
        "Draft": count(found.draft_items, "item"),
        "Digests": ", ".join(f"{key} is {state}" for key, state in found.under_way.items())
        or "none under way",
        "Outbox": ", ".join(f"{number:,} {state}" for state, number in vars(found.outbox).items()) + oldest,
        "Subscribers": ", ".join(
            f"{number:,} {state}" for state, number in found.subscribers.items() if number
        )
        or "none",
        **{role.title(): pulse for role, pulse in found.roles.items()},
    }
    print("\n".join(f"{name:<12} {value}" for name, value in lines.items()))
    for problem in found.problems:
        print(f"\n{problem.title}, for {say_duration(now - problem.since)}: {problem.message}")
