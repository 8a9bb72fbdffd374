"""`notifier editors` and `notifier tokens`: who may use the desk and the API."""

import getpass
import sys
from typing import Annotated

import typer

from notifier.cli.common import AsJson, actor, group, opened, reading, writing
from notifier.cli.terminal import print_json, print_table, warn
from notifier.common.errors import ConfigError

app = group("Accounts for the desk.")
tokens = group("Tokens for the API and /metrics.")

FromStdin = Annotated[bool, typer.Option("--password-stdin", help="Read the password from standard input.")]


@app.command()
def add(
    email: str,
    admin: Annotated[bool, typer.Option("--admin", help="Also sees subscribers and tokens.")] = False,
    from_stdin: FromStdin = False,
) -> None:
    """Add an editor."""
    from notifier.editors import accounts

    with opened() as site:
        secret = _password(from_stdin)
        with site.write(actor()) as tx:
            accounts.add(tx, email, secret, admin=admin)
    print(f"Added {email}. They sign in at {site.links.url('/desk/')}")


@app.command("list")
def list_(as_json: AsJson = False) -> None:
    """List the editors."""
    from notifier.editors import accounts

    with reading() as tx:
        editors = accounts.everyone(tx)
    if as_json:
        print_json([{"email": editor.email, "admin": editor.admin} for editor in editors])
    elif editors:
        print_table(("Address", "Role"), [(one.email, "admin" if one.admin else "editor") for one in editors])
    else:
        print("There are no editors yet. Add one with `notifier editors add EMAIL --admin`.")


@app.command()
def password(email: str, from_stdin: FromStdin = False) -> None:
    """Reset an editor's password, which ends their sessions."""
    from notifier.editors import accounts

    secret = _password(from_stdin)
    with writing() as tx:
        accounts.set_password(tx, email, secret)
    print(f"Changed the password of {email} and ended their sessions.")


@app.command()
def remove(email: str) -> None:
    """Remove an editor, which ends their sessions."""
    from notifier.editors import accounts

    with writing() as tx:
        accounts.remove(tx, email)
    print(f"Removed {email}.")


@tokens.command("add")
def add_token(
    name: str,
    scope: Annotated[
        list[str],
        typer.Option(help="cards, digests, approve, signup, subscribers or metrics. May be repeated."),
    ],
) -> None:
    """Make a token and print it, this once."""
    from notifier.editors import credentials

    with writing() as tx:
        secret = credentials.create_token(
            tx, name, [one.strip() for given in scope for one in given.split(",")]
        )
    print(secret)
    warn("Keep it safe: only its hash is stored.")


@tokens.command("list")
def list_tokens(as_json: AsJson = False) -> None:
    """List the tokens."""
    from notifier.editors import credentials

    with reading() as tx:
        found = credentials.tokens(tx)
    if as_json:
        print_json([{"name": one.name, "scopes": one.scopes, "created_at": one.created_at} for one in found])
    else:
        print_table(
            ("Name", "Scopes", "Made"),
            [(one.name, ", ".join(one.scopes), one.created_at.date()) for one in found],
        )


@tokens.command()
def revoke(name: str) -> None:
    """Revoke a token at once."""
    from notifier.editors import credentials

    with writing() as tx:
        credentials.revoke_token(tx, name)
    print(f"Revoked {name}.")


def _password(from_stdin: bool) -> str:
    if from_stdin:
        return sys.stdin.readline().rstrip("\r\n")
    if not sys.stdin.isatty():
        raise ConfigError("There is no terminal to ask for a password.", "Pipe it in with --password-stdin.")
    typed = getpass.getpass("Password: ")
    if typed != getpass.getpass("Once more: "):
        raise ConfigError("The two passwords differ, so nothing was changed.", "Try again.")
    return typed
