"""What the command line decides from its options alone: whether to show a draft, and what was asked for."""

import pytest

from notifier.cli.draft_commands import shows_before_approving
from notifier.cli.mapping_options import parse_renames
from notifier.cli.shared_options import require_a_change
from notifier.core.errors import ConfigError


@pytest.mark.parametrize(
    ("yes", "as_json", "is_shown"),
    [(False, False, True), (True, False, True), (False, True, True), (True, True, False)],
)
def test_a_draft_is_shown_before_its_approval_unless_a_script_wants_only_json(yes, as_json, is_shown):
    assert shows_before_approving(None, is_empty=False, yes=yes, as_json=as_json) is is_shown


@pytest.mark.parametrize(("fingerprint", "is_empty"), [("abc", False), ("", False), (None, True)])
def test_a_draft_that_is_named_by_a_fingerprint_or_is_empty_is_not_shown(fingerprint, is_empty):
    assert not shows_before_approving(fingerprint, is_empty=is_empty, yes=False, as_json=False)


@pytest.mark.parametrize("option", ["A subject", "", True, ["a=note"]])
def test_any_one_option_is_a_change_and_so_is_an_empty_text(option):
    require_a_change(None, False, option)


def test_an_edit_without_an_option_is_refused():
    with pytest.raises(ConfigError, match="nothing to change"):
        require_a_change(None, False, [])


@pytest.mark.parametrize("pair", ["status", "status=", "=confidence", ""])
def test_a_rename_needs_two_names(pair):
    with pytest.raises(ConfigError, match="two names"):
        parse_renames([pair])
