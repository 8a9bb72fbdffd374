"""Where a repository's files can be read on the web."""

import re
import time
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote

from notifier.cards.sources import git_files, git_program
from notifier.core.errors import NotifierError

# An address with a user, a password or a query is a private repository's, whose pages readers cannot see.
_WEB = re.compile(r"(?P<scheme>https?)://(?P<host>[\w.-]+(?::\d+)?)/(?P<name>[\w.~/-]+?)(?:\.git)?/?")
_HOST, _NAME = r"(?P<host>[\w.-]+)", r"(?P<name>[\w.~/-]+?)(?:\.git)?/?"
_SSH_URL = re.compile(rf"ssh://git@{_HOST}(?::\d+)?/{_NAME}")
_SSH_SHORT = re.compile(rf"git@{_HOST}:{_NAME}")
# The route to a file of a branch. Most forges that people run themselves answer to GitHub's.
_USUAL_ROUTE = "blob/{branch}"
_ROUTES = {
    "github.com": _USUAL_ROUTE,
    "gitlab.com": "-/blob/{branch}",
    "bitbucket.org": "src/{branch}",
    "codeberg.org": "src/{branch}",
    "git.sr.ht": "tree/{branch}/item",
}
_SECONDS_FOR_A_SETTING = 10


def address_of_files(where: Mapping[str, str]) -> str:
    """Returns the address to which a file's path is added, or "" if we know of none that is public.

    `where` has the settings `git`, `branch` and `files`. A local clone goes by its origin.
    """
    if "git" in where:
        repository, within = where["git"], where.get("files", "")
    elif git_files.is_remote(where["files"]):
        return ""
    else:
        repository, within = _clone_around(Path(where["files"]))
    if repository and not git_files.is_remote(repository):
        repository = _origin_of(Path(repository))
    start = _address_of_branch(repository, where.get("branch", "HEAD"))
    if not start:
        return ""
    folder = quote(within.strip("/"))
    if not folder:
        return f"{start}/"
    return f"{start}/{folder}/"


def _address_of_branch(repository: str, branch: str) -> str:
    web = _WEB.fullmatch(repository)
    ssh = _SSH_URL.fullmatch(repository) or _SSH_SHORT.fullmatch(repository)
    if web:
        scheme, host, name = web["scheme"], web["host"], web["name"]
    elif ssh and ssh["host"] in _ROUTES:
        scheme, host, name = "https", ssh["host"], ssh["name"]
    else:
        return ""
    route = _ROUTES.get(host, _USUAL_ROUTE).format(branch=quote(branch))
    return f"{scheme}://{host}/{name}/{route}"


def _clone_around(place: Path) -> tuple[str, str]:
    """Returns the clone that a folder or a file lies in, and the folder's path within it, or two blanks."""
    folder = place if place.is_dir() else place.parent
    for top in (folder, *folder.parents):
        if (top / ".git").exists():
            return str(top), "/".join(folder.relative_to(top).parts)
    return "", ""


def _origin_of(clone: Path) -> str:
    repository = clone / ".git" if (clone / ".git").exists() else clone
    deadline = time.monotonic() + _SECONDS_FOR_A_SETTING
    try:
        done = git_program.run(repository, ["config", "--get", "remote.origin.url"], deadline=deadline)
    except NotifierError:  # a folder is read without git
        return ""
    return done.stdout.decode(errors="replace").strip()
