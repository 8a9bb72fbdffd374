import pytest

from notifier.core.editor_texts import WordIndex


@pytest.mark.parametrize(
    ("name", "text", "held"),
    [
        ("Secret Thing", "on the SECRET\n  thing.", True),
        ("Secret Thing", "Secret Things", False),
        ("Secret Thing", "a thing, and a secret", False),
        ("C++", "Try C++!", True),
        ("C++", "Try C.", False),
        (".NET", "ASP.NET", True),
        ("pep-8", "pep-80", False),
        ("Café", "Cafe\u0301 au lait", True),
        ("秘密", "これは秘密です", True),
        ("Atlas", "これはAtlasです", True),
        ("https://example.org/x", "(https://example.org/x)", True),
        ("", "anything", False),
    ],
)
def test_a_text_holds_a_name_only_as_whole_words_in_any_case(name, text, held):
    index = WordIndex({"this": text, "other": "Nothing of note"})
    assert index.holding(name) == ({"this"} if held else set())
