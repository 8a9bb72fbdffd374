"""What a usual run of the suite takes, so that it ends soon. `make test THOROUGH=1` takes everything."""

import os
import zlib
from itertools import groupby

IS_THOROUGH = os.environ.get("NOTIFIER_THOROUGH") == "1"


def sample(*, usual, thorough):
    """Returns the one of the two sizes that this run takes."""
    return thorough if IS_THOROUGH else usual


def first_of(cases):
    """Returns all the cases of a heavy test in a thorough run, and otherwise only the first."""
    cases = list(cases)
    return sample(usual=cases[:1], thorough=cases)


def usual_cases(items):
    """Returns the items that a usual run takes: no rehearsal, and a sample of the dear cases."""
    taken = []
    for name, cases in groupby(items, key=lambda item: item.nodeid.partition("[")[0]):
        taken += _sample_of(list(cases), test_name=name)
    return taken


def _sample_of(cases, *, test_name):
    """Returns two of a test's cases if each needs an installation, and otherwise all."""
    if cases[0].get_closest_marker("rehearsal"):
        return []
    if "new_pack" not in cases[0].fixturenames or len(cases) <= 2:
        return cases
    # Each test starts elsewhere, so that tests which share their cases try all of them together.
    half = len(cases) // 2
    first = zlib.crc32(test_name.encode()) % (len(cases) - half)
    return [cases[first], cases[first + half]]
