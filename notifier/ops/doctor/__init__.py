"""The checks of `notifier doctor`."""
