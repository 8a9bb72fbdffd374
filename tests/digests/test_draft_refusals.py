"""What a draft refuses, so that nothing an editor added is lost or doubled."""

import pytest

from notifier import Conflict, InvalidInput, NotFound
from notifier.digests.review import test_sends
from tests.support.pack import EDITOR


@pytest.fixture
def drafts(pack):
    """The collecting draft has news of card a, and features card b."""
    pack.change("a", "Solid")
    pack.newsletter.drafts.feature(["b"])
    return pack.newsletter.drafts


def test_unfeaturing_takes_the_card_and_its_note_out(pack, drafts):
    pack.write(notes={"b": "Worth a look."})
    drafts.unfeature(["b"])
    assert list(pack.news()) == ["a"]
    drafts.feature(["b"])
    assert [item.news.note for item in pack.draft().items] == ["", ""]


def test_news_cannot_be_unfeatured_and_a_feature_cannot_be_dismissed(pack, drafts):
    with pytest.raises(NotFound, match="does not feature"):
        drafts.unfeature(["a", "b"])
    with pytest.raises(Conflict, match="this is featured"):
        drafts.dismiss(["a", "b"])
    assert list(pack.news()) == ["a", "b"]


def test_a_feature_moves_only_to_a_draft_that_lacks_its_card(pack, drafts):
    other = drafts.new()
    drafts.feature(["b"], draft=other)
    with pytest.raises(Conflict, match="already"):
        drafts.move(["b"], to=other, draft=pack.draft().id)
    assert "2 drafts feature" in pack.cli("digest", "move", "b", "--to", other, code=1).err
    assert (list(pack.news()), list(pack.news(other))) == (["a", "b"], ["b"])


def test_removing_a_section_keeps_its_items(pack, drafts):
    pack.write(sections={"Tools": ["b"]})
    with pytest.raises(NotFound, match="no section"):
        pack.write(remove_sections=["Toys"])
    pack.write(remove_sections=["tools"])
    assert (pack.draft().sections, sorted(pack.news())) == ([], ["a", "b"])


@pytest.mark.parametrize("edit", [{"sections": {" ": ["a"]}}, {"section_texts": {"": "Words."}}])
def test_a_section_needs_a_heading(pack, drafts, edit):
    with pytest.raises(InvalidInput, match="no heading"):
        pack.write(**edit)


def test_a_queued_test_of_a_draft_that_has_emptied_is_not_sent(pack):
    pack.change("a", "Solid")
    queued = pack.do(lambda tx: test_sends.send(tx, EDITOR, test_sends.choose(tx, None)))
    pack.change("a", draft="true")
    assert pack.send() == []
    assert [(one.id, one.state) for one in pack.deliveries()] == [(queued, "cancelled")]
