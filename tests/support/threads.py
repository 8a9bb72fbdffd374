"""Work that cannot be done on a browser test's own thread."""

from concurrent.futures import ThreadPoolExecutor


def aside(work, *arguments):
    """Returns what `work` gives in another thread, since Playwright runs an event loop in this one."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(work, *arguments).result()
