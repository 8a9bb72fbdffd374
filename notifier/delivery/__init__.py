"""Mail out and feedback in: the sender, reports of bounces, and what we know of providers."""
