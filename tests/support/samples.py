"""How large a sample a test takes. `make test THOROUGH=1` takes the large ones."""

import os

_IS_THOROUGH = os.environ.get("NOTIFIER_THOROUGH") == "1"


def sample(*, usual, thorough):
    """Returns the one of the two sizes that this run takes."""
    return thorough if _IS_THOROUGH else usual


def some_of(cases, *, usual):
    """Returns all of a test's cases in a thorough run, and otherwise `usual` of them, evenly spread."""
    cases = list(cases)
    spread = [cases[number * len(cases) // usual] for number in range(usual)]
    return sample(usual=spread, thorough=cases)
