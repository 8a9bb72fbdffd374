"""The draft: which news it holds, and what editors do to it before they approve it."""
