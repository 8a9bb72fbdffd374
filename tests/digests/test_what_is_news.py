"""Which cards belong in a draft, and which of their results are news."""

import pytest

from notifier.core.card_facts import Detail, Evidence, Values, has_news, moved_fields

FINAL = {"status": "Final"}
UNCHECKED = Evidence(subject="A model", metric="accuracy", score="80")
CHECKED = Evidence(subject="A model", metric="accuracy", score="80", trust="verified")
CORRECTED = Evidence(subject="A model", metric="accuracy", score="81")
OTHER = Evidence(subject="Another model", metric="accuracy", score="80")


@pytest.mark.parametrize(
    ("public", "settled", "expected"),
    [
        (True, None, True),
        (True, {"status": "Draft"}, True),
        (True, FINAL, False),
        (False, None, False),
        (False, {"status": "Draft"}, False),
    ],
)
def test_only_a_public_card_that_is_new_or_changed_has_news(
    public: bool, settled: Values | None, expected: bool
) -> None:
    assert has_news(public, settled, FINAL) is expected


@pytest.mark.parametrize(
    ("settled", "current", "moved"),
    [
        pytest.param({"status": "Draft"}, FINAL, ["status"], id="another value"),
        pytest.param({"status": None}, FINAL, ["status"], id="a first value"),
        pytest.param({"status": "final "}, FINAL, [], id="case and space"),
        pytest.param({"status": "Fi\u200bnal"}, FINAL, [], id="an invisible character"),
        pytest.param(FINAL, {"status": None}, [], id="a value that is gone"),
        pytest.param(FINAL, {"status": ""}, [], id="a blank value"),
        pytest.param({}, FINAL, [], id="a field that was not watched"),
    ],
)
def test_a_field_moves_only_to_a_value_that_reads_differently(
    settled: Values, current: Values, moved: list[str]
) -> None:
    assert moved_fields(settled, current) == moved


@pytest.mark.parametrize(
    ("before", "now", "news"),
    [
        pytest.param([UNCHECKED], [UNCHECKED, OTHER], [(OTHER, False)], id="another subject"),
        pytest.param([UNCHECKED], [CORRECTED, UNCHECKED], [(CORRECTED, False)], id="measured again"),
        pytest.param([UNCHECKED], [CHECKED], [(CHECKED, True)], id="checked since"),
        pytest.param([UNCHECKED], [CORRECTED], [], id="a corrected score"),
        pytest.param([CHECKED], [UNCHECKED], [], id="no longer checked"),
    ],
)
def test_a_result_is_news_when_it_is_new_or_newly_checked(
    before: list[Evidence], now: list[Evidence], news: list[tuple[Evidence, bool]]
) -> None:
    known = Detail(evidence=tuple(before)).marks_of_results(None)
    found = Detail(evidence=tuple(now)).results_since(known)
    assert [(one.result, one.newly_checked) for one in found] == news


def test_a_result_that_leaves_and_returns_is_no_news() -> None:
    card = Detail(evidence=(UNCHECKED,))
    while_gone = Detail().marks_of_results(card.marks_of_results(None))
    assert card.results_since(while_gone) == []
