"""A ledger in a real git repository: rewritten branches, what a fetch costs, and other people's copies."""

import os
import random
import shutil
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
import yaml

from notifier.cards.mapping.file_selection import FileSelection
from notifier.cards.sources import git_files
from notifier.cards.sources.ledger_reading import LedgerError
from tests.support.catalogues import Repository, page, web_server, write
from tests.support.pack import ANN

DEPLOY = Path(__file__).parents[2] / "deploy"
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'4d' * 32}\nsize 12345\n"


@pytest.fixture
def repository(tmp_path):
    made = Repository(tmp_path / "repository")
    made.commit({"a.md": page(title="Alpha"), "b.md": page(title="Beta")})
    return made


@pytest.fixture
def cache(tmp_path, repository):
    return cache_of(repository.folder, tmp_path)


def cache_of(location, folder):
    return git_files.Cache(folder / "caches", str(location), "", timedelta(minutes=2))


def read(cache, within="", **patterns):
    fetched = cache.fetch(within, FileSelection(**patterns))
    return [file.path for file in fetched.files], fetched.passed_over


def objects_in(cache):
    """Counts an object that was fetched twice as two."""
    said = subprocess.check_output(["git", "--git-dir", cache.folder, "count-objects", "-v"], text=True)
    counts = dict(line.split(": ") for line in said.splitlines())
    return int(counts["count"]) + int(counts["in-pack"])


def files_in(cache):
    return [file for file in cache.folder.rglob("*") if file.is_file()]


def give_away(folder):
    if os.geteuid() != 0:
        pytest.skip("Only root can give files to another user.")
    for path in (folder, *folder.rglob("*")):
        os.lchown(path, 12345, 12345)


def script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


@pytest.mark.parametrize("cache_is_lost", [False, True])
def test_a_card_that_a_rewritten_branch_hides_goes_down_and_leaves_queued_mail(
    empty, repository, cache_is_lost
):
    empty.use_builtin_ledger(git=f"file://{repository.folder}")
    empty.scan()
    empty.subscribe(ANN)
    repository.commit({"a.md": page("Retired", title="Alpha"), "b.md": page("Retired", title="Beta")})
    empty.scan()
    empty.approve()
    empty.run_jobs()
    assert empty.states() == {ANN: "waiting"}

    repository.commit({"a.md": page("Retired", title="Alpha", draft="true")}, "--amend")
    if cache_is_lost:
        shutil.rmtree(empty.folder / ".ledger-cache")

    assert (empty.scan().hidden, empty.problems()) == (1, {})
    assert empty.web.get("/cards/a").status_code == 404
    (mail,) = empty.send()
    assert "Beta" in mail.text
    assert "Alpha" not in mail.text


def test_a_branch_that_is_set_back_or_begun_anew_is_read_as_it_stands(repository, cache):
    repository.commit({"c.md": page()})
    assert read(cache)[0] == ["a.md", "b.md", "c.md"]
    repository.git("reset", "--hard", "HEAD~")
    assert read(cache)[0] == ["a.md", "b.md"]
    repository.git("checkout", "--orphan", "anew")
    repository.commit({"a.md": None})
    assert read(cache)[0] == ["b.md"]


def test_a_fetch_brings_only_what_is_new_in_the_newest_commit(repository, cache):
    for number in range(10):
        repository.commit({"a.md": page(f"Old {number}")})
    repository.git("branch", "older", "HEAD~2")
    read(cache)
    assert objects_in(cache) == 4  # a commit, its tree and two files
    read(cache)
    assert objects_in(cache) == 4

    repository.git("switch", "older")
    repository.commit({"c.md": page(title="Gamma")})
    repository.git("switch", "main")
    repository.git("merge", "--no-edit", "older")
    assert read(cache)[0] == ["a.md", "b.md", "c.md"]
    assert objects_in(cache) == 4 + 3

    shutil.rmtree(cache.folder)
    assert read(cache)[0] == ["a.md", "b.md", "c.md"]
    assert objects_in(cache) == 5


def test_the_cache_drops_large_files_of_earlier_commits(repository, cache):
    size, randomness = 600_000, random.Random(1)
    for _ in range(10):
        repository.commit({"photo.jpg": randomness.randbytes(size)})
        assert read(cache)[0] == ["a.md", "b.md"]
        assert sum(file.stat().st_size for file in files_in(cache)) < 4 * size


def test_the_cache_drops_many_small_commits(repository, cache):
    for number in range(60):
        repository.commit({"a.md": page(f"Step {number}")})
        read(cache)
    assert objects_in(cache) < 60
    assert len((cache.folder / "shallow").read_text().split()) < 30


def test_a_rewritten_branch_on_a_plain_web_server_is_read(repository, tmp_path):
    def answer(request):
        file = repository.folder / ".git" / request.path.partition("?")[0].removeprefix("/r.git/")
        return (200, {}, file.read_bytes()) if file.is_file() else (404, {}, "")

    with web_server() as server:
        server.answer = answer
        cache = cache_of(f"{server.url}/r.git", tmp_path)
        repository.git("update-server-info")
        assert read(cache)[0] == ["a.md", "b.md"]
        repository.commit({"a.md": None}, "--amend")
        repository.git("update-server-info")
        assert read(cache)[0] == ["b.md"]


def test_a_shallow_cache_can_be_rewound_and_read_at_both_ends(tmp_path):
    repository, start = Repository(tmp_path / "dated"), datetime(2026, 1, 1, tzinfo=UTC)
    for day, name in enumerate("abc"):
        repository.commit({f"{name}.md": page()}, date=start + timedelta(days=day))
    history = cache_of(repository.folder, tmp_path)
    read(history)
    newest = history.rewind(start + timedelta(hours=1))
    reader = git_files.Cache(tmp_path / "reader", str(history.folder), git_files.BRANCH, timedelta(minutes=1))
    assert read(reader)[0] == ["a.md"]
    history.move_to(newest)
    assert read(reader)[0] == ["a.md", "b.md", "c.md"]


@pytest.mark.parametrize("form", ["{}", "{}/.git", "file://{}"])
def test_another_users_repository_is_read_and_nothing_in_it_runs(repository, tmp_path, form):
    command = script(tmp_path / "command", f"touch {tmp_path}/ran")
    for hook in ("reference-transaction", "post-update", "post-checkout", "pre-auto-gc"):
        script(repository.folder / ".git/hooks" / hook, str(command))
    for key in ("uploadpack.packObjectsHook", "core.fsmonitor", "core.alternateRefsCommand", "core.pager"):
        repository.git("config", key, str(command))
    give_away(repository.folder)
    assert read(cache_of(form.format(repository.folder), tmp_path))[0] == ["a.md", "b.md"]
    assert not (tmp_path / "ran").exists()


def test_a_partial_clone_does_not_get_to_fetch_what_it_lacks(repository, tmp_path, monkeypatch):
    partial = tmp_path / "partial"
    repository.git("config", "uploadpack.allowFilter", "true")
    repository.git("clone", "--bare", "--filter=blob:none", f"file://{repository.folder}", str(partial))
    command = script(tmp_path / "command", f"touch {tmp_path}/ran")
    repository.git("-C", str(partial), "config", "remote.origin.uploadpack", str(command))
    give_away(partial)
    monkeypatch.setenv("GIT_NO_LAZY_FETCH", "0")
    with pytest.raises(git_files.Failed):
        read(cache_of(partial, tmp_path))
    assert not (tmp_path / "ran").exists()


def test_an_error_holds_gits_advice(tmp_path):
    with pytest.raises(git_files.Failed, match=r"not appear to be a git repository.*correct access rights"):
        read(cache_of(tmp_path / "missing", tmp_path))


def test_an_ssh_address_is_asked_for_the_usual_command(repository, tmp_path, monkeypatch):
    ssh = script(tmp_path / "ssh", f'echo "$2" > {tmp_path}/asked; exec sh -c "$2"')
    monkeypatch.setenv("GIT_SSH_COMMAND", str(ssh))
    monkeypatch.setenv("GIT_SSH_VARIANT", "simple")
    assert read(cache_of(f"git@localhost:{repository.folder}", tmp_path))[0] == ["a.md", "b.md"]
    assert (tmp_path / "asked").read_text() == f"git-upload-pack '{repository.folder}'\n"


def test_the_container_has_ssh_and_keeps_its_cache_in_a_volume():
    assert "openssh-client" in (DEPLOY / "Dockerfile").read_text("utf-8")
    service = yaml.safe_load((DEPLOY / "compose.yaml").read_text("utf-8"))["services"]["notifier"]
    assert f"state:{Path(service['environment']['NOTIFIER_LEDGER__CACHE']).parent}" in service["volumes"]


def add_submodule(repository, path):
    (repository.folder / path).mkdir(parents=True)
    commit = repository.git("rev-parse", "HEAD").decode().strip()
    repository.git("update-index", "--add", "--cacheinfo", f"160000,{commit},{path}")


def test_the_report_names_what_gives_no_card(empty, repository, tmp_path):
    add_submodule(repository, "theirs")
    (repository.folder / "linked").symlink_to(write(tmp_path / "outside", {"c.md": page()}))
    repository.commit({"large.md": POINTER, "a (conflicted copy 2026-01-31 120000).md": page()})
    empty.use_builtin_ledger(git=str(repository.folder))
    found = empty.scan()
    assert found.cards == 2
    for said in ("theirs is a submodule", "linked is a link", "large.md is a Git LFS", "conflict copy"):
        assert said in "\n".join(found.notes)


def test_a_submodule_is_named_only_if_cards_are_looked_for_there(repository, cache):
    add_submodule(repository, "themes/plain")
    repository.commit({})
    assert len(read(cache, include=["themes/**/*.md"])[1]) == 1
    assert read(cache, include=["/*.md"])[1] == []
    assert read(cache, exclude=["themes/"])[1] == []
    with pytest.raises(LedgerError, match="themes/plain is a submodule"):
        read(cache, "themes/plain/cards")


def test_a_pointer_is_no_card_even_if_it_is_the_file_that_was_named(repository, cache):
    repository.commit({"data/cards.md": POINTER})
    paths, (why,) = read(cache, "data/cards.md")
    assert (paths, "Git LFS" in why) == ([], True)
