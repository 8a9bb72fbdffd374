"""Bytes that are not what they seem."""

import pytest

from notifier.core.errors import FileError
from notifier.core.files.decoding import decode

PAGE = "---\ntitle: 上海\ndraft: true\n---\n"


@pytest.mark.parametrize("rest", ["\0", "\0\n"])
def test_a_stray_nul_does_not_turn_a_file_into_utf_16(rest):
    with pytest.raises(FileError, match="is not text"):
        decode((PAGE + rest).encode(), "a.md")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-32"])
def test_wide_text_is_read(encoding):
    assert decode(PAGE.encode(encoding), "a.md") == PAGE
