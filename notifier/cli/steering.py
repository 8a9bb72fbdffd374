"""`notifier digest`: steering a digest after its approval."""

from typing import TYPE_CHECKING, Annotated

import typer

from notifier.cli.common import group, writing
from notifier.common.errors import Conflict
from notifier.common.text import count

if TYPE_CHECKING:
    from notifier.site import Tx

app = group()

Id = Annotated[int, typer.Argument(metavar="ID", help="As `digest list` shows it.")]
IdOrOnly = Annotated[int | None, typer.Argument(metavar="[ID]", help="May be left out if only one fits.")]


@app.command()
def pause(digest_id: IdOrOnly = None) -> None:
    """Pause a digest that is sending."""
    from notifier.digests import actions

    with writing() as tx:
        actions.pause(tx, digest_id := digest_id or _only(tx, "sending"))
    print(f"Paused digest {digest_id}.")


@app.command()
def resume(digest_id: IdOrOnly = None) -> None:
    """Let a paused digest go on."""
    from notifier.digests import actions

    with writing() as tx:
        actions.resume(tx, digest_id := digest_id or _only(tx, "paused"))
    print(f"Resumed digest {digest_id}.")


@app.command()
def cancel(digest_id: IdOrOnly = None) -> None:
    """Take an approval back, or stop what is unsent of a released digest."""
    from notifier.digests import actions, approval

    with writing() as tx:
        actions.cancel(tx, digest_id := digest_id or _only(tx, "approved", "sending", "paused"))
        released = approval.require(tx, digest_id).release
    print(
        f"Cancelled digest {digest_id}. "
        + ("No more of it will go." if released else "It is back in the draft.")
    )


@app.command()
def retry(
    digest_id: Annotated[
        int | None, typer.Argument(metavar="[ID]", help="Else all mail that is no digest.")
    ] = None,
) -> None:
    """Queue failed mails again."""
    from notifier.digests import actions

    with writing() as tx:
        queued = actions.retry_failures(tx, digest_id)
    print(f"Queued {count(queued, 'failed mail')} again.")


@app.command()
def correct(
    digest_id: Id,
    card_id: str,
    note: Annotated[str, typer.Option(help="What was wrong, in Markdown. Readers see it with today's date.")],
    withdraw: Annotated[bool, typer.Option("--withdraw", help="Withdraw the item altogether.")] = False,
    mail: Annotated[
        bool, typer.Option("--mail", help="Also mail the note to those who got the item.")
    ] = False,
) -> None:
    """Correct or withdraw a released item."""
    from notifier.digests import corrections

    with writing() as tx:
        corrections.correct(tx, digest_id, card_id, note, withdraw=withdraw, mail=mail)
    print(f"{'Withdrew' if withdraw else 'Corrected'} the item." + " Those who got it will be mailed." * mail)


def _only(tx: "Tx", *states: str) -> int:
    from sqlalchemy import select

    from notifier.store.models import Digest

    ids = tx.scalars(select(Digest.id).where(Digest.state.in_(states))).all()
    if len(ids) != 1:
        raise Conflict(
            f"{len(ids) or 'No'} digests are {' or '.join(states)}.", "Name one from `notifier digest list`."
        )
    return ids[0]
