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

Admin = Annotated[bool, typer.Option("--admin", help="Also manages subscribers, the team and tokens.")]
FromStdin = Annotated[bool, typer.Option("--password-stdin", help="Read the password from standard input.")]


@app.command()
def invite(email: str, admin: Admin = False) -> None:
    """Mail someone a link to choose a password."""
    from notifier.editors import password_links
    from notifier.service.sending import send_single_mail

    with opened() as site:
        mail = send_single_mail(
            site, actor(), "invitation", lambda tx: password_links.invite(tx, email, admin=admin)
        )
    print(f"Mailed an invitation to {mail.recipient}.")


@app.command()
def add(email: str, admin: Admin = False, from_stdin: FromStdin = False) -> None:
    """Add an editor with a password that you give, and mail nothing."""
    from notifier.editors import accounts, passwords

    with opened() as site:
        needed = site.settings.allows_passwords or from_stdin
        password_hash = passwords.hash_of(_password(from_stdin)) if needed else ""
        with site.write(actor()) as tx:
            accounts.add(tx, email, password_hash, admin=admin)
    print(f"Added {email}. They sign in at {site.links.url('/desk/')}")


@app.command("list")
def list_(as_json: AsJson = False) -> None:
    """List the editors."""
    from notifier.editors import accounts

    with reading() as tx:
        editors = accounts.everyone(tx)
    if as_json:
        print_json(
            [{"email": one.email, "admin": one.admin, "invited_at": one.invited_at} for one in editors]
        )
    elif editors:
        print_table(
            ("Address", "Role"),
            [
                (one.email, ("admin" if one.admin else "editor") + ", invited" * bool(one.invited_at))
                for one in editors
            ],
        )
    else:
        print("There are no editors yet. Invite one with `notifier editors invite EMAIL --admin`.")


@app.command()
def password(email: str, from_stdin: FromStdin = False) -> None:
    """Reset an editor's password, which ends their sessions."""
    from notifier.editors import accounts, passwords

    password_hash = passwords.hash_of(_password(from_stdin))
    with writing() as tx:
        passwords.replace(tx, accounts.require(tx, email), password_hash)
    print(f"Changed the password of {email} and ended their sessions.")


@app.command()
def remove(email: str) -> None:
    """Remove an editor, which ends their sessions."""
    from notifier.editors import accounts

    with writing() as tx:
        # Whoever has this shell can add another.
        accounts.remove(tx, email, even_the_last_admin=True)
        admin_left = accounts.has_admin(tx)
    print(f"Removed {email}.")
    if not admin_left:
        warn("No admin is left. Invite one with `notifier editors invite EMAIL --admin`.")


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
