"""What a digest says now, on the pages and in each reader's mail."""
