"""The outbox: one row for every mail to every address."""
