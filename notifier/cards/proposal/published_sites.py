"""The address of a card's page on a static site, where the repository's own settings tell it for certain."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from posixpath import basename, commonpath, dirname, join
from typing import Any, NamedTuple

from notifier.cards.formats import page_records
from notifier.cards.formats.format_types import File
from notifier.cards.proposal.surveyed_records import PATH, STEM, Surveyed, share_with
from notifier.core.errors import NotifierError
from notifier.core.files import documents
from notifier.core.files.decoding import decode

_HUGO_OR_ZOLA = ("hugo.toml", "hugo.yaml", "config.toml", "config.yaml")
SETTINGS_FILES = ("CNAME", "_config.yml", "mkdocs.yml", *_HUGO_OR_ZOLA)

# With any of these settings, Hugo or Zola may put a page elsewhere than its path says.
_ROUTING_SETTINGS = frozenset({"permalinks", "uglyurls", "languages", "contentdir", "slugify"})

# If a larger share of the pages names its own route, the link is made from that key.
_OWN_ROUTES_ABOVE = 0.9

_PUBLIC_ADDRESS = re.compile(
    r"https?://(?!localhost|127\.|example\.(?:org|com)/?$)[\w.-]+\.\w+(?:/[\w./~-]*)?"
)
# Generators respell other names, each in its own way.
_PLAIN_PATH = re.compile(r"[a-z\d/-]+")
_DATED = re.compile(r"\d{4}-\d\d-\d\d-")
_JEKYLL_STYLES = {
    "date": "/:categories/:year/:month/:day/:title:output_ext",
    "pretty": "/:categories/:year/:month/:day/:title/",
    "none": "/:categories/:title:output_ext",
}
_OF_A_POST = {
    ":categories": "",
    ":year": "{{ file.stem[:4] }}",
    ":month": "{{ file.stem[5:7] }}",
    ":day": "{{ file.stem[8:10] }}",
    ":title": "{{ slug or file.stem[11:] }}",
    ":output_ext": ".html",
}


class _ContentGenerator(NamedTuple):
    """A generator whose pages lie in a folder called content."""

    # The setting that holds the site's address.
    address_key: str
    # The key by which a page chooses its own route.
    route_key: str
    # Whether a date at the start of a file's name is left out of its address.
    drops_dates: bool


_HUGO = _ContentGenerator(address_key="baseurl", route_key="url", drops_dates=False)
_ZOLA = _ContentGenerator(address_key="base_url", route_key="path", drops_dates=True)


@dataclass(frozen=True)
class _Site:
    """A site's settings, with their keys in lower case, and the folder that they lie in."""

    folder: str
    settings: Mapping[str, Any]
    # What its CNAME file says, as an address.
    domain: str

    def text(self, key: str) -> str:
        value = self.settings.get(key, "")
        return value if isinstance(value, str) else ""

    def collection(self, name: str) -> Mapping[str, Any]:
        """Returns the settings of one of Jekyll's collections, which may be none."""
        collections = self.settings.get("collections")
        if isinstance(collections, dict) and isinstance(collections.get(name), dict):
            return dict(collections[name])
        return {}


def page_template(cards: Sequence[Surveyed], files: Sequence[File]) -> str:
    """Returns the template for the link to each card's page, or "" if we cannot be sure of it."""
    if not all(card.is_alone_in_its_file and page_records.is_markdown(card.path) for card in cards):
        return ""
    by_path = {file.path: file for file in files}
    folder = commonpath([dirname(card.path) for card in cards])
    while True:
        if link := _by_the_settings_in(folder, by_path, cards):
            return link
        if not folder:
            return ""
        folder = dirname(folder)


def _by_the_settings_in(folder: str, files: Mapping[str, File], cards: Sequence[Surveyed]) -> str:
    """Returns the link template that a site's settings in this folder give, or ""."""
    cname = files.get(join(folder, "CNAME"))
    domain = f"https://{cname.data.decode(errors='replace').strip()}" if cname else ""
    generators = {"mkdocs.yml": _mkdocs, "_config.yml": _jekyll} | dict.fromkeys(_HUGO_OR_ZOLA, _hugo_or_zola)
    for name, generator in generators.items():
        file = files.get(join(folder, name))
        if file is None:
            continue
        site = _Site(folder, _settings(file), domain)
        if link := generator(site, cards):
            return link
    return ""


def _settings(file: File) -> dict[str, Any]:
    """Returns a file's settings with their keys in lower case. A broken file has none."""
    try:
        text = decode(file.data, file.name)
        if file.suffix == ".toml":
            tree = documents.from_toml(text, file.name)
        else:
            tree = next(iter(documents.from_yaml(text, file.name)), {})
    except NotifierError:
        return {}
    if not isinstance(tree, dict):
        return {}
    return {key.lower(): value for key, value in tree.items()}


def _mkdocs(site: _Site, cards: Sequence[Surveyed]) -> str:
    """Returns the link template for an MkDocs site, or "" if it may put the pages elsewhere."""
    start = _start(site.text("site_url"))
    pages = join(site.folder, site.text("docs_dir").strip("./") or "docs")
    if not start or not _all_within(pages, cards):
        return ""
    if "blog" in str(site.settings.get("plugins")):
        return ""
    if site.text("use_directory_urls") == "false":
        return f"{start}/{{{{ {_without_suffix(pages)} | urlencode }}}}.html"
    return f"{start}/{{{{ {_route(pages, cards)} | urlencode }}}}/"


def _hugo_or_zola(site: _Site, cards: Sequence[Surveyed]) -> str:
    """Returns the link template for a Hugo or Zola site, whose settings files have the same names, or ""."""
    generator = _ZOLA if _ZOLA.address_key in site.settings else _HUGO
    start = _start(site.text(generator.address_key))
    pages = join(site.folder, "content")
    if not start or not _all_within(pages, cards):
        return ""
    route = _route(pages, cards)
    if share_with(cards, generator.route_key) > _OWN_ROUTES_ABOVE:
        return f"{start}/{{{{ ({generator.route_key} or {route}) | trim('/') }}}}/"
    if not _ROUTING_SETTINGS.isdisjoint(site.settings):
        return ""
    if not all(_is_routed_by_its_path(card, generator, pages) for card in cards):
        return ""
    return f"{start}/{{{{ {route} | lower | urlencode }}}}/"


def _is_routed_by_its_path(card: Surveyed, generator: _ContentGenerator, pages: str) -> bool:
    """Returns whether a page's address is its path below the folder `pages`, letter for letter."""
    if card.own.get("slug") or card.own.get(generator.route_key):
        return False
    if generator.drops_dates and _DATED.search(card.path):
        return False
    return bool(_PLAIN_PATH.fullmatch(card.text(PATH).removeprefix(pages)))


def _jekyll(site: _Site, cards: Sequence[Surveyed]) -> str:
    """Returns the link template for a Jekyll site, or "" if we cannot be sure of every page's route."""
    host = site.text("url") or site.domain
    start = _start(host.rstrip("/") + "/" + site.text("baseurl").strip("/"))
    # A forge puts each repository's pages into a folder, which the settings need not name.
    lacks_its_folder = re.search(r"\.git(?:hub|lab)\.io$", start)
    if not start or lacks_its_folder:
        return ""
    if not all(card.has_front_matter for card in cards):
        return ""
    if share_with(cards, "permalink") == 1:
        return f"{start}/{{{{ permalink.lstrip('/') }}}}"
    if "permalink" in str(site.settings.get("defaults")):
        return ""
    route = _jekyll_route(site, cards)
    if not route:
        return ""
    if share_with(cards, "permalink"):
        route = f"{{% if permalink %}}/{{{{ permalink.lstrip('/') }}}}{{% else %}}{route}{{% endif %}}"
    return start + route


def _jekyll_route(site: _Site, cards: Sequence[Surveyed]) -> str:
    """Returns the template for the route of plain pages, posts or a collection, or ""."""
    style = site.text("permalink") or "date"
    pattern = _JEKYLL_STYLES.get(style, style)
    ending = _jekyll_ending(pattern)
    top = cards[0].path.removeprefix(site.folder).lstrip("/").partition("/")[0]
    folder = join(site.folder, top)
    if not top.startswith("_"):
        return _page_route(site, cards, ending=ending)
    if not _all_within(folder, cards):
        return ""
    own = site.collection(top[1:])
    if top == "_posts":
        return _post_route(own.get("permalink", pattern), cards)
    if own.get("output") != "true":
        return ""
    path = "{{ " + _without_suffix(folder) + " | urlencode }}"
    parts = {":collection": top[1:], ":path": path, ":output_ext": ".html"}
    if all(dirname(card.path) == folder and _PLAIN_PATH.fullmatch(card.text(STEM)) for card in cards):
        parts |= {":name": "{{ file.stem }}", ":title": "{{ slug or file.stem }}"}
    return _filled(own.get("permalink", f"/:collection/:path{ending}"), parts)


def _page_route(site: _Site, cards: Sequence[Surveyed], *, ending: str) -> str:
    """Returns the template for the route of Jekyll's plain pages, or "" if some are posts or the like."""
    if any("/_" in card.path.removeprefix(site.folder) for card in cards):
        return ""
    if ending == ".html":  # a folder's own page is then its index.html
        return "/{{ " + _without_suffix(site.folder) + " | urlencode }}.html"
    return "/{{ " + _route(site.folder, cards) + " | urlencode }}" + ending


def _jekyll_ending(pattern: str) -> str:
    """Returns how the address of a page ends, which follows that of a post."""
    if pattern.endswith("/"):
        return "/"
    if pattern.endswith(":output_ext"):
        return ".html"
    return ""


def _post_route(pattern: str, cards: Sequence[Surveyed]) -> str:
    """Returns the template for the route of posts, or "" if their file names alone do not give it."""
    has_categories = any(card.has("categories") or card.has("category") for card in cards)
    if ":categories" in pattern and has_categories:
        return ""
    if not all(map(_is_named_as_published, cards)):
        return ""
    return _filled(pattern, _OF_A_POST)


def _is_named_as_published(post: Surveyed) -> bool:
    """Returns whether a post's file has the date and the spelling that its address will have."""
    stem = post.text(STEM)
    if post.has("date") and post.text("date")[:10] != stem[:10]:
        return False
    return bool(_DATED.match(stem) and re.fullmatch(r"[\w.-]+", stem, re.ASCII))


def _filled(pattern: str, parts: Mapping[str, str]) -> str:
    """Returns a Jekyll permalink with its placeholders filled in, or "" if it has one that we lack."""
    pieces = re.split(r"(:[a-z_]+)", f"/{pattern}")
    if not set(pieces[1::2]) <= parts.keys() or not re.fullmatch(r"[\w/.:-]*", pattern):
        return ""
    return re.sub(r"/{2,}", "/", "".join(parts.get(piece, piece) for piece in pieces))


def _start(address: str) -> str:
    """Returns a site's address without its last slash, or "" if readers could not reach it."""
    if not _PUBLIC_ADDRESS.fullmatch(address):
        return ""
    return address.rstrip("/")


def _all_within(folder: str, cards: Sequence[Surveyed]) -> bool:
    return all(card.path.startswith(f"{folder}/") for card in cards)


def _without_suffix(folder: str) -> str:
    """Returns the expression for a page's path below this folder, without its suffix."""
    below = f"[{len(folder) + 1}:]" if folder else ""
    return f"file.path{below}.rpartition('.')[0]"


def _route(folder: str, cards: Sequence[Surveyed]) -> str:
    """Returns the expression for a page's route, which for a folder's own page is the folder."""
    names = {basename(card.text(PATH)) for card in cards}
    removals = [f".removesuffix('/{name}')" for name in ("index", "README") if name in names]
    return _without_suffix(folder) + "".join(removals)
