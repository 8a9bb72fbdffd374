"""Tables and plots of a card's evidence, which show gaps and name no winner."""

import pytest

from notifier.core.card_facts import Evidence
from notifier.web.public import evidence_tables, score_plots


def scores(*written):
    return [Evidence(score=score) for score in written]


@pytest.mark.parametrize(
    ("written", "positions"),
    [
        (("30", "10", "20"), [100, 0, 50]),
        (("5", "5"), [50, 50]),
        (("−1", "0", "3"), [0, 25, 100]),
        (("0", "1.000.000", "2,000,000"), [0, 50, 100]),
        (("0", "1.000,5", "2,001.0"), [0, 50, 100]),
    ],
)
def test_dots_keep_the_ledgers_order_between_the_lowest_and_highest_score(written, positions):
    (strip,) = score_plots.plot(scores(*written), ".").strips
    assert [dot.at for dot in strip.dots] == positions


@pytest.mark.parametrize("written", [(), ("5",), ("5", "<5"), ("5%", "$5"), ("good", "bad")])
def test_there_is_no_plot_without_two_scores_to_compare(written):
    assert score_plots.plot(scores(*written), ".") is None


def test_scores_in_a_rarer_unit_or_in_words_are_counted_as_left_out():
    assert score_plots.plot(scores("$3", "10%", "20%", "good", ""), ".").left_out == 2


def test_a_subject_without_a_result_for_a_scenario_gets_an_empty_line():
    first = Evidence(subject="A", scenario="Chat", metric="Accuracy", score="1")
    second = Evidence(subject="B", scenario="Code", metric="Accuracy", score="2")
    (table,) = evidence_tables.tables([first, second])
    assert [(line.subject, line.scenario, line.result) for line in table.lines] == [
        ("A", "Chat", first),
        ("A", "Code", None),
        ("B", "Chat", None),
        ("B", "Code", second),
    ]
