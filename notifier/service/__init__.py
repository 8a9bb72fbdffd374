"""`notifier serve`, the due work that it shares with `notifier send`, and its logs."""
