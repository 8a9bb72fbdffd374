"""Earlier releases stored the kind of a built-in card's caveat as an English label before its text."""

import json

from tests.upgrade.test_hidden_cards import upgrade_from

STORED = "INSERT INTO builtin_cards (id, data) VALUES ('a', :data)"
COLUMNS = "INSERT INTO state (key, value) VALUES ('builtin_columns', :columns)"
SCANNED = (
    "INSERT INTO cards (id, title, summary, url, reason, topics, detail, search, watched, settled, public, "
    "row_hash, hiding) VALUES ('a', 'A', '', '', '', '[]', '{}', 'a', :values, :settled, true, 'x', '{}')"
)


def upgraded_with(pack, caveats, announced=None, **settings):
    pack.use_builtin_ledger(**settings)
    card = {"id": "a", "title": "A", "status": "Solid", "caveats": caveats}
    watched = {"status": "Solid", "caveats": ", ".join(caveats)}
    settled = watched | {"caveats": ", ".join(announced or caveats)}
    upgrade_from(
        pack,
        (STORED, {"data": json.dumps(card)}),
        (COLUMNS, {"columns": json.dumps(list(card))}),
        (SCANNED, {"values": json.dumps(watched), "settled": json.dumps(settled)}),
    )
    pack.scan()
    [exported] = pack.cli("ledger", "export").json()
    return exported


def test_each_kind_gets_its_key_and_is_shown_in_the_readers_language(empty):
    empty.configure(newsletter={"language": "de"})
    exported = upgraded_with(empty, ["Small.", "Does not measure: risk", "Known gap: few", "Known gap: old"])
    assert (exported["caveats"], exported["does_not_measure"]) == (["Small."], ["risk"])
    assert exported["known_gaps"] == ["few", "old"]
    assert "Misst nicht: risk" in empty.web.get("/cards/a").text


def test_caveats_in_a_persons_own_order_stay_as_they_were_typed(empty):
    caveats = ["Known gap: few runs", "Small."]
    assert upgraded_with(empty, caveats)["caveats"] == caveats


def test_it_is_no_news_where_caveats_are_watched(empty):
    upgraded_with(
        empty, ["Small.", "Disputed: all of it"], watch=["status", "caveats", "disputed_statements"]
    )
    assert empty.news() == {}


def test_a_new_gap_that_was_still_news_does_not_read_as_all_gaps_removed(empty):
    announced = ["Small.", "Known gap: one"]
    upgraded_with(empty, [*announced, "Known gap: two"], announced, watch=["status", "caveats"])
    assert empty.news() == {}
