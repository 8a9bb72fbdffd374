"""The publisher's own templates in `newsletter.templates`: which of ours each replaces, and what is wrong."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from jinja2 import Environment, TemplateSyntaxError, meta, nodes

from notifier.core import package_data
from notifier.core.errors import ConfigError
from notifier.core.text import listing, suggestion
from notifier.mail import tracking_guard

MAIL = package_data.folder("templates") / "email"
PAGES = package_data.folder("templates") / "web"
# The subfolder for pages. All else in the folder is for mail.
WEB = "web"
_NOT_FOR_READERS = ("desk/", "demo/", "static/")
# It only parses.
_JINJA = Environment(extensions=["jinja2.ext.i18n"])


def require_folder(folder: Path | None) -> list[Path]:
    """Returns the folder in a list, which is empty if none is set. Raises ConfigError if it is missing."""
    if folder is None:
        return []
    if not folder.is_dir():
        raise ConfigError(f"newsletter.templates names {folder}, which is no folder.", "Correct it.")
    return [folder]


def idle(folder: Path) -> Iterator[str]:
    """Yields a sentence for each file that replaces no template, and that no other uses."""
    pages = [f"{WEB}/{name}" for name in _names(PAGES) if not name.startswith(_NOT_FOR_READERS)]
    ours = [*_names(MAIL), *pages]
    own = _names(folder)
    used: set[str] = set()
    for name in own:
        prefix = f"{WEB}/" if name.startswith(f"{WEB}/") else ""
        used.update(prefix + other for other in _used_by(folder / name))
    for name in sorted(set(own) - {*ours, *used}):
        yield f"{folder / name} overrides nothing.{_advice(folder, name, ours)}"


def _advice(folder: Path, name: str, ours: list[str]) -> str:
    """Returns a sentence on what an idle file may be meant as, after a space, or "" if we cannot tell."""
    for meant in (f"{WEB}/{name}", name.removeprefix("email/")):
        if meant in ours:
            return f" Move it to {folder / meant}."
    if name.endswith(".css"):
        return " Styles for pages go into brand.stylesheet."
    return suggestion(name, ours)


def shows(folder: Path, name: str, variable: str) -> bool:
    """Returns whether a variable's name occurs in a mail's template, or in one that it uses."""
    return any(variable in _source(file) for file in _with_those_it_uses(folder, name))


def unknown_names(folder: Path) -> Iterator[str]:
    """Yields a sentence for each of the publisher's pages that uses a variable which none of ours does."""
    own = _own_pages(folder)
    known = {*_JINJA.globals, "gettext", "ngettext"}
    for file in PAGES.rglob("*.*ml"):
        known |= _variables_in(file)
    for file in own:
        known |= _defined_in(file)
    for file in own:
        if unknown := sorted(_variables_in(file) - known):
            yield f"{file} uses {listing(unknown)}, which no page has. If it fails, readers get our own page."


def check_pages(folder: Path) -> None:
    """Raises ConfigError if a page's template has a syntax error, or the tracking guard refuses it."""
    for file in _own_pages(folder):
        try:
            _JINJA.parse(file.read_text("utf-8-sig"))
        except TemplateSyntaxError as error:
            raise ConfigError(
                f"The template {file}, line {error.lineno}, is broken: {error.message}",
                "Correct or remove it.",
            ) from None
        except UnicodeError:
            raise ConfigError(f"The template {file} is not saved as UTF-8.", "Save it so.") from None
        if file.suffix != ".html":
            continue
        if findings := tracking_guard.check_page(_as_rendered(file)):
            raise ConfigError(
                f"The tracking guard refuses {listing(sorted(set(findings)))} in {file}.", "Remove that."
            )


def at_fault(folder: Path | None, name: str, findings: list[str]) -> list[Path]:
    """Returns the files that put the guard's `findings` into the mail template `name`.

    If no single file shows them, it returns all of the publisher's that the template uses. One of ours is
    named only if the publisher has no part in that template.
    """
    theirs = [file for file in _with_those_it_uses(folder, name) if not file.is_relative_to(MAIL)]
    if not theirs:
        return [MAIL / name]
    guilty = [file for file in theirs if not _findings_in(file).isdisjoint(findings)]
    return guilty or theirs


def _findings_in(file: Path) -> set[str]:
    """Returns what the tracking guard finds in one template's own text."""
    text = _as_rendered(file)
    if file.suffix == ".css":
        text = f"<style>{text}</style>"
    # A template's own text holds no reader's token, so the guard gets a marker that occurs nowhere.
    return set(tracking_guard.check_html(text, marker="\0", allowed=()))


def _own_pages(folder: Path) -> list[Path]:
    return [folder / WEB / name for name in _names(folder / WEB) if name.endswith((".html", ".xml"))]


def _with_those_it_uses(folder: Path | None, name: str) -> list[Path]:
    """Returns the file of a mail's template, and those of all that it uses, directly or through others."""
    files: dict[str, Path] = {}
    names = [name]
    while names:
        one = names.pop()
        file = _file_for(folder, one)
        if one not in files and file.is_file():
            files[one] = file
            names += _used_by(file)
    return list(files.values())


def _file_for(folder: Path | None, name: str) -> Path:
    """Returns the publisher's file for a mail template if there is one, or else the place of ours."""
    if folder and (folder / name).is_file():
        return folder / name
    return MAIL / name


def _parsed(file: Path) -> nodes.Template:
    """Returns the template's tree, which is empty if it is broken. Rendering it reports that."""
    try:
        return _JINJA.parse(_source(file))
    except TemplateSyntaxError:
        return nodes.Template([])


def _used_by(file: Path) -> list[str]:
    """Returns the names of the templates that this one extends, includes or imports."""
    return [name for name in meta.find_referenced_templates(_parsed(file)) if name]


def _variables_in(file: Path) -> set[str]:
    return {variable.name for variable in _parsed(file).find_all(nodes.Name)}


def _defined_in(file: Path) -> set[str]:
    """Returns the names that a template sets, imports or gives to macros."""
    tree = _parsed(file)
    names = {variable.name for variable in tree.find_all(nodes.Name) if variable.ctx != "load"}
    names |= {macro.name for macro in tree.find_all(nodes.Macro)}
    names |= {module.target for module in tree.find_all(nodes.Import)}
    for imports in tree.find_all(nodes.FromImport):
        names |= {name if isinstance(name, str) else name[1] for name in imports.names}
    return names


def _as_rendered(file: Path) -> str:
    """Returns a template without its Jinja. The brand's addresses are on another site, whatever they are."""
    parts = []
    names: list[str] = []
    with suppress(TemplateSyntaxError):  # rendering it reports that
        for _line, token, text in _JINJA.lex(_source(file)):
            if token == "data":
                parts.append(text)
            elif token == "name":
                names.append(text)
            elif token == "variable_begin":
                names = []
            elif token == "variable_end" and _is_an_address_of_the_brand(names):
                parts.append("https://example.org")
    return "".join(parts)


def _is_an_address_of_the_brand(names: list[str]) -> bool:
    return any(owner == "brand" and name.endswith("_url") for owner, name in pairwise(names))


def _names(folder: Path) -> list[str]:
    paths = (file.relative_to(folder) for file in folder.rglob("*") if file.is_file())
    return sorted(path.as_posix() for path in paths if not _is_hidden(path))


def _is_hidden(path: Path) -> bool:
    return any(part.startswith(".") for part in path.parts)


def _source(file: Path) -> str:
    return file.read_text("utf-8-sig", "replace")
