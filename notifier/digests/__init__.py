"""From the draft to queued mail: drafts, review, content and releases."""
