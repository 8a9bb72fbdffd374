"""Where the items of a proposed mapping lead."""

import pytest

from notifier.cards.proposal import forges
from notifier.cards.proposal.catalogue_proposal import propose
from tests.support.catalogues import Repository, page, write

FORGE = "https://github.com/o/r/blob/HEAD/"


def links(folder, files, origin="git@github.com:o/r.git"):
    repository = Repository(folder)
    repository.git("remote", "add", "origin", origin)
    repository.commit(files)
    return [card.url for card in propose(str(folder)).found.cards]


def pages(*paths, **keys):
    return {path: page(title=path, **keys) for path in paths}


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        ("https://github.com/o/r", FORGE),
        ("https://github.com/o/r.git/", FORGE),
        ("git@github.com:o/r.git", FORGE),
        ("ssh://git@github.com/o/r", FORGE),
        ("ssh://git@github.com:22/o/r", FORGE),
        ("git@github.com:18F/r.git", "https://github.com/18F/r/blob/HEAD/"),
        ("git@git.sr.ht:~o/r", "https://git.sr.ht/~o/r/tree/HEAD/item/"),
        ("https://gitlab.com/o/group/r.git", "https://gitlab.com/o/group/r/-/blob/HEAD/"),
        ("git@bitbucket.org:o/r.git", "https://bitbucket.org/o/r/src/HEAD/"),
        ("https://codeberg.org/o/r.git", "https://codeberg.org/o/r/src/HEAD/"),
        ("https://git.sr.ht/~o/r", "https://git.sr.ht/~o/r/tree/HEAD/item/"),
        ("https://git.example.org/o/r.git", "https://git.example.org/o/r/blob/HEAD/"),
        ("https://token@github.com/o/r.git", ""),
        ("https://me:secret@github.com/o/r.git", ""),
        ("https://github.com/o/r.git?key=secret", ""),
        ("git@inside.example.org:o/r.git", ""),
    ],
)
def test_the_address_of_a_repositorys_files(address, expected):
    assert forges.address_of_files({"git": address}) == expected


def test_a_local_clone_goes_by_its_origin_and_so_does_a_folder_in_it(tmp_path):
    expected = [f"{FORGE}docs/a%20b.md", f"{FORGE}docs/c.md"]
    assert links(tmp_path, pages("docs/a b.md", "docs/c.md")) == expected
    assert [card.url for card in propose(str(tmp_path / "docs")).found.cards] == expected


def test_an_origin_with_credentials_gives_no_link(tmp_path):
    assert links(tmp_path, pages("a.md", "b.md"), origin="https://x:secret@github.com/o/r") == ["", ""]


def test_a_records_own_link_comes_first_and_its_file_stands_in(tmp_path):
    files = pages("t/a.md", "t/b.md", homepage="https://example.net/") | pages("t/c.md")
    assert links(tmp_path, files) == ["https://example.net/", "https://example.net/", f"{FORGE}t/c.md"]


def test_a_proposals_link_to_its_discussion_is_not_its_own(tmp_path):
    files = {f"p/{n}.md": page(title=n, discussion=f"https://example.net/{n}") for n in "ab"}
    assert links(tmp_path, files) == [f"{FORGE}p/a.md", f"{FORGE}p/b.md"]


def test_a_row_leads_to_its_only_link_or_to_the_file_that_it_names(tmp_path):
    outside = (
        "| Tool | Code |\n|---|---|\n| A | [a](https://example.net/a) |\n| B | [b](https://example.net/b) |"
    )
    assert links(tmp_path / "1", {"README.md": outside}) == ["https://example.net/a", "https://example.net/b"]
    inside = "- [A](pdf/a.pdf) - The first one of them.\n- [B](pdf/b.pdf) - The second one of them."
    assert links(tmp_path / "2", {"README.md": inside}) == [f"{FORGE}pdf/a.pdf", f"{FORGE}pdf/b.pdf"]


SITE = "https://example.net"
HUGO = {"hugo.toml": f'baseURL = "{SITE}/"'}
JEKYLL = {"CNAME": "example.net\n", "_config.yml": "title: A site"}
POSTS = pages("_posts/2020-01-02-a.md", "_posts/2020-03-04-b.md")
SITES = {
    "hugo": (HUGO | pages("content/t/a.md", "content/t/b/index.md"), ["/t/a/", "/t/b/"]),
    "zola's own paths": (
        {"config.toml": f'base_url = "{SITE}"'}
        | {f"content/{n}.md": page(title=n, path=f"x/{n}") for n in "ab"},
        ["/x/a/", "/x/b/"],
    ),
    "mkdocs": (
        {"mkdocs.yml": f"site_url: {SITE}/m/"} | pages("docs/t/a.md", "docs/t/b.md"),
        ["/m/t/a/", "/m/t/b/"],
    ),
    "jekyll's pages": (JEKYLL | pages("t/a.md", "t/b.md"), ["/t/a.html", "/t/b.html"]),
    "jekyll's folders": (JEKYLL | pages("t/a.md", "t/b/index.md"), ["/t/a.html", "/t/b/index.html"]),
    "jekyll's posts": (JEKYLL | POSTS, ["/2020/01/02/a.html", "/2020/03/04/b.html"]),
    "jekyll's permalinks": (
        JEKYLL | {"_config.yml": "permalink: /:year/:title/"} | POSTS,
        ["/2020/a/", "/2020/b/"],
    ),
    "a collection": (
        JEKYLL
        | {"_config.yml": "permalink: pretty\ncollections: {t: {output: true}}"}
        | pages("_t/a.md", "_t/b.md"),
        ["/t/a/", "/t/b/"],
    ),
}
IN_DOUBT = {
    "hugo's permalinks": {"hugo.toml": HUGO["hugo.toml"] + '\n[permalinks]\nt = "/:year/:slug"'}
    | pages("content/t/a.md", "content/t/b.md"),
    "a site on this machine": {"hugo.toml": 'baseURL = "http://localhost:1313/"'}
    | pages("content/a.md", "content/b.md"),
    "an unknown placeholder": JEKYLL | {"_config.yml": "permalink: /:y_day/:title"} | POSTS,
    "posts in a category's folder": JEKYLL | {f"blog/{path}": text for path, text in POSTS.items()},
    "a forge's pages": {"_config.yml": "url: https://o.github.io"} | pages("t/a.md", "t/b.md"),
}


@pytest.mark.parametrize("name", SITES)
def test_a_page_leads_to_the_published_site(tmp_path, name):
    files, routes = SITES[name]
    cards = propose(str(write(tmp_path, files))).found.cards
    assert sorted(card.url for card in cards) == [SITE + route for route in routes]


@pytest.mark.parametrize("name", IN_DOUBT)
def test_in_doubt_about_its_address_a_page_leads_to_its_file(tmp_path, name):
    files = IN_DOUBT[name]
    assert links(tmp_path, files) == [FORGE + path for path in files if path.endswith(".md")]
