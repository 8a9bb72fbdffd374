"""The publisher's own templates in `newsletter.templates`: which of ours each replaces, and what is wrong."""

import re
from collections.abc import Iterator
from pathlib import Path

from notifier.core import package_data
from notifier.core.errors import ConfigError
from notifier.core.text import listing, suggestion
from notifier.mail import tracking_guard

MAIL, PAGES = package_data.folder("templates") / "email", package_data.folder("templates") / "web"
# The subfolder for pages. All else in the folder is for mail.
WEB = "web"
_NOT_FOR_READERS = ("desk/", "demo/", "static/")
_REFERENCE = re.compile(r"""\{%-?\s*(?:extends|include|import|from)\s+["']([^"']+)["']""")
_JINJA = re.compile(r"\{#.*?#\}|\{%.*?%\}|\{\{.*?\}\}", re.DOTALL)


def require_folder(folder: Path | None) -> list[Path]:
    """The folder as a list, which is empty if none is set. Raises ConfigError."""
    if folder and not folder.is_dir():
        raise ConfigError(f"newsletter.templates names {folder}, which is no folder.", "Correct it.")
    return [folder] if folder else []


def idle(folder: Path) -> Iterator[str]:
    """A sentence for each file that replaces no template, and that no other uses."""
    own, mail = _names(folder), _names(MAIL)
    pages = [f"{WEB}/{name}" for name in _names(PAGES) if not name.startswith(_NOT_FOR_READERS)]
    used = {
        f"{WEB}/{other}" if name.startswith(f"{WEB}/") else other
        for name in own
        for other in _REFERENCE.findall(_source(folder / name))
    }
    for name in sorted(set(own) - {*mail, *pages, *used}):
        if meant := next(
            (one for one in (f"{WEB}/{name}", name.removeprefix("email/")) if one in (*mail, *pages)), None
        ):
            advice = f" Move it to {folder / meant}."
        elif name.endswith(".css"):
            advice = " Styles for pages go into brand.stylesheet."
        else:
            advice = suggestion(name, [*mail, *pages])
        yield f"{folder / name} overrides nothing.{advice}"


def shows(folder: Path, name: str, variable: str) -> bool:
    """Whether a mail's template, or one that it uses, has any use for a variable."""
    return any(variable in _source(file) for file in _with_those_it_uses(folder, name))


def unknown_names(folder: Path) -> Iterator[str]:
    """A sentence for each of the publisher's pages that uses a variable which none of ours does."""
    from jinja2 import Environment, nodes

    jinja, own = Environment(extensions=["jinja2.ext.i18n"]), _own_pages(folder)
    known = {word for file in PAGES.rglob("*.*ml") for word in re.findall(r"\w+", _source(file))}
    names = {file: list(jinja.parse(_source(file)).find_all(nodes.Name)) for file in own}
    known |= {*jinja.globals, *(one.name for found in names.values() for one in found if one.ctx != "load")}
    for file, found in names.items():
        defined = re.findall(r"(?:macro|import|as|,)\s+(\w+)", _source(file))
        if unknown := sorted({one.name for one in found} - known - {*defined, "gettext", "ngettext"}):
            yield f"{file} uses {listing(unknown)}, which no page has. If it fails, readers get our own page."


def check_pages(folder: Path) -> None:
    """Raises ConfigError if a page's template has a syntax error, or the tracking guard refuses it."""
    from jinja2 import Environment, TemplateSyntaxError

    for file in _own_pages(folder):
        try:
            Environment(extensions=["jinja2.ext.i18n"]).parse(file.read_text("utf-8-sig"))
        except TemplateSyntaxError as error:
            raise ConfigError(
                f"The template {file}, line {error.lineno}, is broken: {error.message}",
                "Correct or remove it.",
            ) from None
        except UnicodeError:
            raise ConfigError(f"The template {file} is not saved as UTF-8.", "Save it so.") from None
        if file.suffix == ".html" and (findings := tracking_guard.check_page(_as_rendered(file))):
            raise ConfigError(
                f"The tracking guard refuses {listing(sorted(set(findings)))} in {file}.", "Remove that."
            )


def at_fault(folder: Path | None, name: str, findings: list[str]) -> list[Path]:
    """The files that put the guard's `findings` into the mail template `name`.

    One of ours is named only if the publisher has no part in that template.
    """
    theirs = [file for file in _with_those_it_uses(folder, name) if not file.is_relative_to(MAIL)]

    def shows_it(file: Path) -> bool:
        text = _JINJA.sub("", _source(file))
        found = tracking_guard.check_html(
            f"<style>{text}</style>" if file.suffix == ".css" else text, "\0", ()
        )
        return not set(found).isdisjoint(findings)

    return list(filter(shows_it, theirs)) or theirs or [MAIL / name]


def _own_pages(folder: Path) -> list[Path]:
    return [folder / WEB / name for name in _names(folder / WEB) if name.endswith((".html", ".xml"))]


def _with_those_it_uses(folder: Path | None, name: str) -> list[Path]:
    files: dict[str, Path] = {}
    names = [name]
    while names:
        one = names.pop()
        file = folder / one if folder and (folder / one).is_file() else MAIL / one
        if one not in files and file.is_file():
            files[one] = file
            names += _REFERENCE.findall(_source(file))
    return list(files.values())


def _as_rendered(file: Path) -> str:
    """A page without its Jinja. The brand's addresses are on another site, whatever they are."""
    return _JINJA.sub("", re.sub(r"\{\{-?\s*brand\.\w+_url\b.*?\}\}", "https://example.org", _source(file)))


def _names(folder: Path) -> list[str]:
    paths = (file.relative_to(folder) for file in folder.rglob("*") if file.is_file())
    return sorted(path.as_posix() for path in paths if not any(part.startswith(".") for part in path.parts))


def _source(file: Path) -> str:
    return file.read_text("utf-8-sig", "replace")
