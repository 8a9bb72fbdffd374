"""Recognises what a spreadsheet shows in place of a value, while a formula fails or still loads."""

import re

from notifier.core.text import fold

# Errors are translated, but keep their shape: #REF!, #NAME?, #N/A, #¡VALOR!. A narrow cell shows ####.
_ERROR = re.compile(r"#[¡¿]?[\w/ ]{1,20}[!?]|#\w{1,2}/\w{1,2}|#(?:NV|NB|GETTING_DATA)|#{3,}|Err:\d{3}")
_LOADING = re.compile(
    r"(?:loading|wird geladen|laden|chargement(?: en cours)?|cargando|caricamento(?: in corso)?|carregando"
    r"|a carregar|wczytuję|ładowanie|読み込んでいます|読み込み中) ?\.\.\."
)


def is_unknown(value: object) -> bool:
    """Returns whether a cell holds an error or "Loading...", which says nothing about its card."""
    if not isinstance(value, str) or len(value) > 30:
        return False
    text = value.strip()
    if text.endswith(("...", "…")):
        return _LOADING.fullmatch(fold(text).replace("…", "...")) is not None
    return _ERROR.fullmatch(text) is not None
