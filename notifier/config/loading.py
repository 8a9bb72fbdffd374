"""Reads the configuration and says in plain words what is wrong with it."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails
from pydantic_settings import EnvSettingsSource, SettingsError

from notifier.common.errors import ConfigError, NotifierError
from notifier.common.text import suggestion
from notifier.config.settings import Settings
from notifier.files.decoding import Warn, decode


def config_path(given: Path | None = None) -> Path:
    """The configuration's file: the one given, else $NOTIFIER_CONFIG, else ./config.toml."""
    return given or Path(os.environ.get("NOTIFIER_CONFIG") or "config.toml")


def load(given: Path | None = None, warn: Warn = lambda _: None) -> Settings:
    """Reads the file, and lays the NOTIFIER_SECTION__KEY variables over it. Raises ConfigError."""
    path = config_path(given)
    try:
        data = tomllib.loads(decode(path.read_bytes(), str(path), warn=warn))
    except FileNotFoundError:
        raise ConfigError(f"There is no {path}.", "Run `notifier init`, or name one with --config.") from None
    except OSError as error:
        raise ConfigError(
            f"Cannot read {path}: {error.strerror}.", "Check the path and its rights."
        ) from None
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(
            f"{path} is not valid TOML: {error}.", 'Use straight quotes and plain spaces: key = "text".'
        ) from None
    except NotifierError as error:
        raise ConfigError(error.cause, error.fix) from None
    for section, overrides in _environment().items():
        present = data.get(section, {})
        both_tables = isinstance(present, dict) and isinstance(overrides, dict)
        data[section] = present | overrides if both_tables else overrides
    return from_mapping(data, path.absolute().parent, str(path))


def from_mapping(data: Mapping[str, Any], folder: Path, source: str = "The configuration") -> Settings:
    """Settings from plain values, with no file or variable read.

    Relative paths start at `folder`. Raises ConfigError, whose message starts with `source`.
    """
    try:
        # With the required sections present, errors name the missing keys rather than the sections.
        settings = Settings.model_validate({"newsletter": {}, "smtp": {}, **data}, context={"folder": folder})
    except ValidationError as invalid:
        errors = sorted(invalid.errors(), key=lambda error: error["type"] != "extra_forbidden")
        causes = "\n".join(f"{source}: {_explain(error)}" for error in errors[:5])
        raise ConfigError(causes, "config.example.toml explains every key.") from None
    settings._folder = folder
    return settings


def known_keys() -> dict[str, list[str]]:
    """Section -> its keys, as they are written in the file."""
    keys = {}
    for name, field in Settings.model_fields.items():
        model: Any = (get_args(field.annotation) or [field.annotation])[0]
        keys[name] = [info.alias or key for key, info in model.model_fields.items()]
    return keys


def _environment() -> dict[str, Any]:
    source = EnvSettingsSource(Settings, env_prefix="NOTIFIER_", env_nested_delimiter="__")  # type: ignore[arg-type]
    try:
        return source()
    except SettingsError as error:
        raise ConfigError(f"A NOTIFIER_ variable is unreadable: {error}.", "Write lists as JSON.") from None


def _explain(error: ErrorDetails) -> str:
    parts = [part for part in error["loc"] if isinstance(part, str)]
    key = ".".join(parts)
    variable = "NOTIFIER_" + "__".join(parts).upper()
    if variable in os.environ:
        key += f" (from ${variable})"
    if error["type"] == "missing":
        return f"{key} is missing. Add `{parts[-1]} = …` under [{parts[0]}]."
    if error["type"] in ("too_short", "string_too_short"):
        return f"{key} is empty. Give it a value."
    if error["type"] == "extra_forbidden":
        return f"{key} is not a known key.{_nearest(parts) or ' Remove it.'}"
    reason = error["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    return f"{key} is not usable: {reason[0].lower()}{reason[1:]}{'' if reason[-1] in '.?' else '.'}"


def _nearest(parts: list[str]) -> str:
    sections, typed = known_keys(), parts[-1].lower()
    siblings = sections[parts[0]] if len(parts) > 1 else list(sections)
    homes = [f"[{name}]" for name, keys in sections.items() if typed in keys]
    if homes and typed not in siblings:
        return f" It belongs under {' or '.join(homes)}."
    return suggestion(typed, siblings)
