"""Where a row stands can say who is out: in which file or sheet, under which title, or hidden.

Each of these is judged like a column, with a heading that starts with @, so the same options settle it.
"""

import re
from collections import Counter
from pathlib import PurePosixPath

from notifier.common.text import one_line, shorten
from notifier.subscribers.lists import vocabulary as words
from notifier.subscribers.lists.columns import Meaning, Role
from notifier.subscribers.lists.survey import Profile, Surveyed
from notifier.subscribers.lists.vocabulary import LEFT, UNKNOWN, normalise

FILE, SHEET, TITLE, HIDDEN = "@file", "@sheet", "@title", "@hidden"
# In the order in which their values follow a row's own cells.
ORIGINS = (FILE, SHEET, TITLE, HIDDEN)

_NEVER_READERS = re.compile(r"\b(?:no[nt]|never) ?subscribed|transactional|unconfirmed|\bpending")
# Less any number after it. What is left out are dates, and ids such as "a1f3".
_WORD = re.compile(r"\b([^\W\d]+\b|[^\W\d]{3,}(?=\d+\b))")
_LOG = re.compile(r"\b(?:activity|opens|clicks|logs?|events|orders|bounces)\b")


def judge(
    found: Surveyed, upload: str, address_heading: str, *, has_status: bool
) -> list[tuple[Profile, Meaning]]:
    """The values and the meaning of each of ORIGINS. `upload` is the name of the file that was given."""
    table, size = found.table, found.size
    path = (
        [PurePosixPath(upload).stem, *PurePosixPath(table.member).with_suffix("").parts]
        if table.member
        else [PurePosixPath(upload).stem]
    )
    above = [" ".join(cells) for _, cells in table.above_header]
    # "Unsubscribed: 3" above a header is as likely to be a total as a title.
    title = next(
        (text for text in (*above, address_heading) if words.MAY_MEAN_LEFT.search(normalise(text))), ""
    )
    hidden = (
        size
        if table.hidden
        else sum(line in table.hidden_rows for line, _, _ in found.rows())
        if table.hidden_rows
        else 0
    )

    def constant(value: str) -> Profile:
        return Profile(Counter({value: size}), size)

    return [
        (constant(table.member or upload), _of_names(path, has_status)),
        (constant(table.sheet), _of_names([table.sheet], has_status)),
        (constant(shorten(one_line(title), 80)), Meaning(Role.UNCLEAR if title else Role.IGNORED)),
        (
            Profile(+Counter({"no": size - hidden, "yes": hidden}), size),
            Meaning(Role.STATUS, lambda cell: UNKNOWN if cell == "yes" else None)
            if hidden
            else Meaning(Role.IGNORED),
        ),
    ]


def is_log(found: Surveyed) -> bool:
    """Whether its name says that it records what people did, such as who opened a mail."""
    return bool(_LOG.search(normalise(f"{found.table.member} {found.table.sheet}")))


def _of_names(names: list[str], has_status: bool) -> Meaning:
    phrases = [" ".join(_WORD.findall(normalise(name))) for name in names]
    for phrase in reversed(phrases):
        if status := LEFT.get(words.core(phrase)):
            # Where a column says otherwise, the name is enough not to mail them, but not to suppress them.
            return Meaning(Role.LEAVING, lambda _: UNKNOWN if has_status else status)
    for phrase in reversed(phrases):
        rest = words.SAYS_LEFT.sub("", phrase)
        if (
            rest != phrase
            and has_status
            and not {"and", "with", "incl", "including"}.isdisjoint(rest.split())
        ):
            continue
        if _NEVER_READERS.search(phrase) or (rest != phrase and words.NEGATIONS.isdisjoint(rest.split())):
            return Meaning(Role.LEAVING, lambda _: UNKNOWN)
        if words.MAY_MEAN_LEFT.search(phrase):
            return Meaning(Role.DOUBTFUL if has_status else Role.UNCLEAR)
    return Meaning(Role.IGNORED)
