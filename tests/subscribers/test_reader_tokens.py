"""What the token in a reader's link is good for, and for how long."""

import pytest

from notifier.core.links import Keys, LinkPurpose

KEYS = Keys("ab" * 32)
ANN = KEYS.address_key("ann@example.org")


@pytest.mark.parametrize(
    ("purpose", "salt_then", "salt_now", "expected"),
    [
        ("unsubscribe", None, "new", ANN),
        ("unsubscribe", "old", "new", ANN),
        ("manage", None, None, ANN),
        ("manage", "old", "old", ANN),
        ("manage", None, "new", None),
        ("manage", "old", "new", None),
    ],
)
def test_a_new_salt_ends_manage_links_but_no_unsubscribe_link(
    purpose: LinkPurpose, salt_then: str | None, salt_now: str | None, expected: str | None
) -> None:
    token = KEYS.reader_token(purpose, ANN, salt_then)
    assert KEYS.reader_key(purpose, token, salt_now) == expected


@pytest.mark.parametrize(
    "token",
    [
        pytest.param(KEYS.reader_token("unsubscribe", ANN), id="for another purpose"),
        pytest.param(Keys("cd" * 32).reader_token("manage", ANN), id="of another installation"),
        pytest.param(KEYS.reader_token("manage", ANN)[:-1], id="cut short"),
        pytest.param(ANN, id="without its signature"),
        pytest.param("", id="blank"),
    ],
)
def test_no_other_token_opens_the_manage_page(token: str) -> None:
    assert KEYS.reader_key("manage", token) is None
