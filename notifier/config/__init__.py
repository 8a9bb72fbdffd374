"""The configuration: its keys, and reading it from a file and the environment."""

from notifier.config.config_loading import config_path, from_mapping, load
from notifier.config.settings import Settings

__all__ = ["Settings", "config_path", "from_mapping", "load"]
