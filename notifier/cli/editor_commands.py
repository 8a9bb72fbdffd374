"""`notifier editors` and `notifier tokens`: who may use the desk and the API."""

import getpass
import sys
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from notifier.cli.shared_options import AsJson, group, opened
from notifier.cli.terminal import print_json, print_table, warn
from notifier.core.errors import ConfigError

if TYPE_CHECKING:
    from notifier.editors.invitations import Invitation
    from notifier.newsletter import Newsletter
    from notifier.newsletter.groups.editor_group import Account

app = group("Accounts for the desk.")
tokens = group("Tokens for the API and /metrics.")

Admin = Annotated[bool, typer.Option("--admin", help="Also manages subscribers, the team and tokens.")]
Writer = Annotated[bool, typer.Option("--writer", help="Edits drafts, and cannot approve or change cards.")]
FromStdin = Annotated[bool, typer.Option("--password-stdin", help="Read the password from standard input.")]
RevokeTokens = Annotated[
    bool | None,
    typer.Option(
        "--revoke-tokens/--keep-tokens",
        help="The API tokens that they made. Without either, a terminal asks and a script revokes them.",
    ),
]


@app.command()
def invite(email: str, admin: Admin = False, writer: Writer = False) -> None:
    """Mail someone a link to choose a password.

    Without an option, one who is invited again keeps their role.
    """
    with opened() as news:
        invited = news.editors.invite(email, admin=admin, writer=writer, send_now=True)
    print(f"Mailed an invitation to {invited.email}, as {invited.role.with_article}.")


@app.command()
def add(email: str, admin: Admin = False, writer: Writer = False, from_stdin: FromStdin = False) -> None:
    """Add an editor with a password that you give, and mail nothing."""
    with opened() as news:
        chosen = None
        if news.settings.allows_passwords or from_stdin:
            chosen = _password(from_stdin)
        news.editors.add(email, chosen, admin=admin, writer=writer)
    print(f"Added {email}. They sign in at {news.settings.newsletter.base_url}/desk/")


@app.command("list")
def list_(as_json: AsJson = False) -> None:
    """List the editors, and what became of open invitations."""
    with opened() as news:
        editors = news.editors.all()
        invited = news.editors.invitations()
    if as_json:
        print_json([_as_json(one, invited.get(one.email)) for one in editors])
    elif editors:
        rows = [_as_row(one, invited.get(one.email)) for one in editors]
        print_table(("Address", "Role", "Invitation"), rows)
    else:
        print("There are no editors yet. Invite one with `notifier editors invite EMAIL --admin`.")


@app.command()
def password(email: str, from_stdin: FromStdin = False) -> None:
    """Reset an editor's password, which ends their sessions."""
    with opened() as news:
        news.editors.set_password(email, _password(from_stdin))
    print(f"Changed the password of {email} and ended their sessions.")


@app.command()
def role(
    email: str,
    new_role: Annotated[Literal["admin", "editor", "writer"], typer.Argument(metavar="admin|editor|writer")],
    revoke_tokens: RevokeTokens = None,
) -> None:
    """Change someone's role. An admin who steps down loses their tokens."""
    admin = new_role == "admin"
    writer = new_role == "writer"
    with opened() as news:
        steps_down = news.editors.get(email).admin and not admin
        kept = []
        if steps_down:
            kept = _tokens_to_keep(news, email, revoke_tokens)
        revoked = news.editors.set_role(email, admin=admin, writer=writer, keep_tokens=kept)
        changed = news.editors.get(email)
    print(f"{email} is {changed.role.with_article}.")
    _report_tokens(revoked, kept)


@app.command()
def remove(email: str, revoke_tokens: RevokeTokens = None) -> None:
    """Remove an editor, which ends their sessions and their tokens."""
    with opened() as news:
        kept = _tokens_to_keep(news, email, revoke_tokens)
        # Whoever has this shell can add another.
        revoked = news.editors.remove(email, even_the_last_admin=True, keep_tokens=kept)
        admin_left = news.editors.has_admin()
    print(f"Removed {email}.")
    _report_tokens(revoked, kept)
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
    scopes = []
    for given in scope:
        scopes += [one.strip() for one in given.split(",")]
    with opened() as news:
        secret = news.tokens.add(name, scopes)
    print(secret)
    warn("Keep it safe: only its hash is stored.")


@tokens.command("list")
def list_tokens(as_json: AsJson = False) -> None:
    """List the tokens."""
    with opened() as news:
        found = news.tokens.all()
    if as_json:
        print_json(found)
    else:
        rows = [(one.name, ", ".join(one.scopes), one.created_at.date(), one.created_by) for one in found]
        print_table(("Name", "Scopes", "Made", "By"), rows)


@tokens.command()
def revoke(name: str) -> None:
    """Revoke a token at once."""
    with opened() as news:
        news.tokens.revoke(name)
    print(f"Revoked {name}.")


def _as_json(editor: "Account", invitation: "Invitation | None") -> dict[str, object]:
    return {
        "email": editor.email,
        "admin": editor.admin,
        "writer": editor.writer,
        "invited_at": editor.invited_at,
        "invitation": invitation,
    }


def _as_row(editor: "Account", invitation: "Invitation | None") -> tuple[str, str, str]:
    if invitation is None:
        return editor.email, editor.role, ""
    state: str = invitation.state
    if invitation.detail:
        state += f". {invitation.detail}"
    return editor.email, f"{editor.role}, invited", state


def _tokens_to_keep(news: "Newsletter", email: str, revoke: bool | None) -> list[str]:
    """Returns the names of this editor's tokens that are to stay. It asks a terminal if no option says."""
    editor = news.editors.get(email)
    names = [token.name for token in news.tokens.all() if token.created_by == editor.email]
    if not names or revoke:
        return []
    if revoke is False:
        return names
    if not sys.stdin.isatty():
        return []
    warn(f"{email} made these tokens, and may have a copy: {', '.join(names)}.")
    if typer.confirm("Revoke them?", default=True, err=True):
        return []
    return names


def _report_tokens(revoked: list[str], kept: list[str]) -> None:
    if revoked:
        print(f"Revoked the tokens that they made: {', '.join(revoked)}.")
        print("A program that used one needs a new one, from `notifier tokens add`.")
    if kept:
        print(f"The tokens that they made still work: {', '.join(kept)}.")
        print("`notifier tokens revoke NAME` ends one.")


def _password(from_stdin: bool) -> str:
    if from_stdin:
        return sys.stdin.readline().rstrip("\r\n")
    if not sys.stdin.isatty():
        raise ConfigError("There is no terminal to ask for a password.", "Pipe it in with --password-stdin.")
    typed = getpass.getpass("Password: ")
    if typed != getpass.getpass("Once more: "):
        raise ConfigError("The two passwords differ, so nothing was changed.", "Try again.")
    return typed
