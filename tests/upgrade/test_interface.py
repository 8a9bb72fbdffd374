import json
import re
from pathlib import Path

from tests.upgrade import interface
from tests.upgrade.observing import differences

# The word for a draft hides in each of our languages.
_DRAFT_WORDS = (
    "was ['draft'], "
    "is ['draft', 'entwurf', 'borrador', 'brouillon', 'bozza', '下書き', 'concept', 'szkic', 'rascunho']"
)
HIDES_MORE = f"/configuration/ledger.hidden/status: {_DRAFT_WORDS}"
PROPOSES_TO_HIDE_MORE = f"/calls/08 ledger inspect ./ledger.db --json/json/0/hidden/status: {_DRAFT_WORDS}"
# A proxy on loopback is trusted by default, where none was.
TRUSTS_LOOPBACK = "/configuration/web.trusted_proxies: was [], is ['127.0.0.1/32', '::1/128']"
# Mail to a dead address waits for a later try, where it failed at once.
REFUSED_MAIL_WAITS = [
    "/calls/30 send --json/json/failed: was 1, is 0",
    "/calls/30 send --json/json/waiting: was 0, is 1",
]


def differences_from(stored_format, pack):
    path = Path(__file__).with_name(f"format_{stored_format}") / "interface.json"
    return differences(json.loads(path.read_text("utf-8")), interface.describe(pack, stored_format))


def test_commands_json_keys_routes_metrics_and_template_variables_are_as_in_the_second_release(empty):
    assert differences_from(2, empty) == [
        HIDES_MORE,
        TRUSTS_LOOPBACK,
        PROPOSES_TO_HIDE_MORE,
        *REFUSED_MAIL_WAITS,
    ]


def test_commands_json_keys_routes_metrics_and_template_variables_are_as_in_the_first_release(empty):
    found = differences_from(1, empty)
    # A short summary stays whole, where it was cut at its first full stop.
    assert [one for one in found if not re.search(r"summary: was ' ?One\.', is ' ?One\. Two\.'$", one)] == [
        HIDES_MORE,
        TRUSTS_LOOPBACK,
        PROPOSES_TO_HIDE_MORE,
        *REFUSED_MAIL_WAITS,
        # A roundup has the intro of its latest digest, where it had none.
        "/template variables/roundup: intro | markdown: was '', is ' <p><em>Hello</em></p>'",
        "/template variables/roundup: intro | plain: was '', is ' Hello'",
    ]


def test_a_lost_key_or_another_value_is_a_difference_and_a_new_key_is_none():
    recorded = {"kept": 1, "lost": 2, "rows": [{"state": "sent"}]}
    assert differences(recorded, {"kept": 1, "new": 3, "rows": [{"state": "done"}]}) == [
        "/lost: was 2, is '<gone>'",
        "/rows/0/state: was 'sent', is 'done'",
    ]
