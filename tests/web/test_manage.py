import pytest

from tests.support.lists import reasons
from tests.support.pack import ANN, BOB


@pytest.fixture
def link(pack):
    return pack.link("manage", ANN)


def test_the_page_masks_the_address_and_lists_cards_only_by_search(pack, link):
    page = pack.web.get(link).text
    assert "a•••@e•••.org" in page
    assert ANN not in page
    assert "Card b" not in page
    assert "Card b" in pack.web.post(link, data={"action": "search", "q": "card B"}).text


def test_ticking_nothing_is_refused_rather_than_read_as_everything(pack, link):
    pack.web.post(link, data={"scope": "some", "card": "a"})
    refused = pack.web.post(link, data={"scope": "some", "cadence": "weekly"})
    assert refused.status_code == 422
    assert 'value="weekly" checked' in refused.text
    assert pack.subscriber(ANN).follows.cards == {"a"}


def test_a_follow_of_a_hidden_card_survives_saving(pack, link):
    pack.web.post(link, data={"scope": "some", "card": "a"})
    pack.change("a", "draft")
    assert 'name="unlisted" value="keep" checked' in pack.web.get(link).text
    pack.web.post(link, data={"scope": "some", "card": "b", "unlisted": "keep"})
    assert pack.subscriber(ANN).follows.cards == {"a", "b"}


@pytest.mark.parametrize(
    "fields", [{"action": "resume"}, {"action": "pause", "days": "7"}, {"cadence": "daily"}]
)
def test_the_page_is_no_way_back(pack, link, fields):
    pack.web.post(link, data={"action": "leave"})
    assert pack.web.post(link, data=fields).status_code == 409
    assert pack.statuses() == {ANN: "unsubscribed"}


def test_a_copy_of_ones_data_is_mailed_not_shown(pack, link):
    pack.announce()
    assert ANN not in pack.web.post(link, data={"action": "copy"}, follow_redirects=True).text
    [mail] = pack.send()
    assert all(text in mail.text for text in (f"Address: {ANN}", "Follows: everything", "digest, sent"))


def test_erasing_leaves_a_hash_that_stops_imports_but_not_a_new_signup(pack, link):
    pack.announce("a")
    pack.queue("b")
    assert "Erase everything?" in pack.web.post(link, data={"action": "erase"}).text
    pack.web.post(link, data={"action": "erase", "sure": "yes"})
    assert ANN not in repr(pack.dump())
    assert pack.web.post(pack.link("unsubscribe", ANN)).status_code == 200
    for mode in ("consented", "reconfirm"):
        assert "erased" in reasons(pack.import_list("email\nANN@example.org", mode))[2]
    assert (pack.send(), pack.statuses()) == ([], {})
    pack.web.post(pack.sign_up(ANN))
    assert pack.statuses() == {ANN: "active"}


def test_the_link_can_be_asked_for_without_revealing_who_subscribes(pack, link):
    assert len({pack.web.post("/manage", data={"email": email}).text for email in (ANN, ANN, BOB)}) == 1
    [mail] = pack.send()
    assert (mail.recipient, mail.link("manage")) == (ANN, link)
