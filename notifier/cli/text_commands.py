"""`notifier texts`: the standing texts."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from notifier.cli.shared_options import AsJson, Encoding, group, input_file, opened
from notifier.cli.terminal import print_json, warn

app = group("Texts that are written once: the closing of every digest, and the welcome mail.")


@app.command("set")
def set_(
    name: Annotated[Literal["closing", "welcome"], typer.Argument(metavar="closing|welcome")],
    file: Annotated[Path, typer.Argument(help='Markdown, or "-" for standard input.')],
    encoding: Encoding = None,
) -> None:
    """Replace a text with a file's. An empty one switches it off."""
    from notifier.core.files.decoding import decode

    with input_file(file) as stream:
        text = decode(stream.read(), str(file), encoding, warn)
    with opened() as news:
        saved = news.texts.set(name, text)
    if saved.text:
        print(f"Saved the {name}.")
    else:
        print(f"The {name} is off.")
    if saved.waits:
        warn(saved.waits)


@app.command()
def show(as_json: AsJson = False) -> None:
    """Print the texts."""
    with opened() as news:
        texts = news.texts.all()
    if as_json:
        print_json(texts)
        return
    for name, standing in texts.items():
        print(f"== {name} ==\n{standing.text or '(off)'}\n")
        if standing.waits:
            warn(standing.waits)
