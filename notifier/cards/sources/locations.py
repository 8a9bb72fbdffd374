"""Tells what kind of place a person has named, and gets its files once, with nothing remembered."""

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from notifier.cards import formats
from notifier.cards.formats import feeds
from notifier.cards.formats.format_types import File
from notifier.cards.mapping.file_selection import FileSelection
from notifier.cards.sources import folder_files, git_files, http_replies, next_pages, web_files
from notifier.cards.sources.fetched_files import Fetched, shown
from notifier.cards.sources.ledger_reading import LedgerError
from notifier.config.settings import Ledger

__all__ = ["database_url", "fetch_once", "gather", "is_database", "is_url", "shown"]

# A folder of a repository, as a browser shows it.
_PAGE_OF_A_FOLDER = re.compile(r"(https?://.+?)/(?:-/tree|tree|src/branch)/([^/]+)/?(.*)")


def is_url(place: str) -> bool:
    return place.lower().startswith(("http://", "https://"))


def is_database(place: str) -> bool:
    """Returns whether the place is a database's URL or a SQLite file."""
    if "://" in place:
        return not re.match(r"(?:https?|git|ssh|file)://", place, re.IGNORECASE)
    path = Path(place)
    if not path.is_file():
        return path.suffix in (".db", ".sqlite", ".sqlite3")
    with path.open("rb") as file:
        return file.read(15) == b"SQLite format 3"


def database_url(place: str) -> str:
    """Returns a database's URL as it is, or the URL for the path of a SQLite file."""
    return place if "://" in place else f"sqlite:///{place}"


def fetch_once(place: str, ledger: Ledger, selection: FileSelection) -> tuple[dict[str, str], Fetched]:
    """Returns the settings that name this place in [ledger], and its files. Raises a NotifierError."""
    if not git_files.is_remote(place):
        path = Path(place).expanduser().absolute()
        if _is_a_repository(path):
            return _repository({"git": str(path)}, ledger, selection)
        return {"files": str(path)}, folder_files.fetch(path, selection)
    if not is_url(place) or place.rstrip("/").endswith(".git"):
        return _repository({"git": place}, ledger, selection)
    try:
        return {"files": place}, web_files.fetch(place, ledger)
    except (http_replies.Busy, next_pages.Incomplete):  # the address is right, and is no repository's
        raise
    except LedgerError as error:
        if _names_a_file(place):
            raise
        try:
            return _repository(_repository_keys(place), ledger, selection)
        except git_files.Failed as as_git:
            raise LedgerError(f"{error.cause} {as_git.cause}", error.fix) from None


def gather(places: Sequence[Path | str], ledger: Ledger) -> tuple[list[list[File]], list[str]]:
    """Returns the files of each of these places, and what was passed over. No file comes twice.

    A folder is read as it is, even a repository's.
    """
    selection = FileSelection(ledger.include, ledger.exclude)
    by_place: list[list[File]] = []
    passed_over: list[str] = []
    seen: set[object] = set()
    for place in map(str, places):
        files: dict[object, File]
        if git_files.is_remote(place):
            _, fetched = fetch_once(place, ledger, selection)
            files = {(place, file.path): file for file in fetched.files or ()}
        else:
            fetched = folder_files.fetch(Path(place), selection, full_names=True)
            files = {Path(file.name).resolve(): file for file in fetched.files or ()}
        by_place.append([file for key, file in files.items() if key not in seen])
        seen.update(files)
        passed_over += fetched.passed_over
    return by_place, passed_over


def _is_a_repository(folder: Path) -> bool:
    if (folder / ".git").exists():
        return True
    return (folder / "HEAD").is_file() and (folder / "objects").is_dir()  # a bare one


def _names_a_file(url: str) -> bool:
    """Returns whether the URL has a query or a suffix that we read, which a repository's would not."""
    parts = urlsplit(url)
    if parts.query:
        return True
    return PurePosixPath(parts.path).suffix in (*formats.SUFFIXES, *feeds.SUFFIXES)


def _repository_keys(url: str) -> dict[str, str]:
    """Returns the settings for a repository's URL, or for the page of one of its folders."""
    page = _PAGE_OF_A_FOLDER.fullmatch(url)
    if page is None:
        return {"git": url}
    repository, branch, folder = page.groups()
    keys = {"git": repository, "branch": branch}
    if folder:
        keys["files"] = folder
    return keys


def _repository(
    keys: dict[str, str], ledger: Ledger, selection: FileSelection
) -> tuple[dict[str, str], Fetched]:
    if ledger.branch:
        keys = keys | {"branch": ledger.branch}
    with tempfile.TemporaryDirectory(prefix="notifier-") as caches:
        cache = git_files.Cache(
            caches=ledger.cache or Path(caches),
            location=keys["git"],
            branch=keys.get("branch", ""),
            timeout=ledger.timeout,
        )
        return keys, cache.fetch(keys.get("files", ""), selection)
