"""Reads the configuration and says in plain words what is wrong with it."""

import os
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails
from pydantic_settings import EnvSettingsSource, SettingsError

from notifier.config.settings import Ledger, Section, Settings
from notifier.core.errors import ConfigError, NotifierError
from notifier.core.files.decoding import Warn, decode
from notifier.core.text import suggestion

_SAVE_AS_UTF_8 = "Save it as UTF-8."


def config_path(given: Path | None = None) -> Path:
    """Returns the configuration's file: the one given, else $NOTIFIER_CONFIG, else ./config.toml."""
    if given:
        return given
    return Path(os.environ.get("NOTIFIER_CONFIG") or "config.toml")


def load(given: Path | None = None, warn: Warn = lambda _: None) -> Settings:
    """Reads the file, and lays the NOTIFIER_SECTION__KEY variables over it. Raises ConfigError."""
    path = config_path(given)
    data = _overlay(_read(path, warn), _environment())
    return from_mapping(data, path.absolute().parent, str(path))


def load_ledger(given: Path | None = None, warn: Warn = lambda _: None) -> Ledger:
    """Returns the [ledger] section alone, for work away from the installation. Raises ConfigError.

    The file may be missing, unless it was `given`.
    """
    path = config_path(given)
    from_file = {}
    if given or path.exists():
        from_file = _read(path, warn)
    data = _overlay(from_file, _environment())
    return ledger_from_mapping(data.get("ledger", {}), path.absolute().parent, str(path))


def with_options(ledger: Ledger, options: Mapping[str, Any]) -> Ledger:
    """Returns the section with a command's options laid over it.

    The options' `fields` add to the section's own. Raises ConfigError.
    """
    given = ledger_from_mapping(options, Path.cwd(), "The options")
    changes = {key: getattr(given, key) for key in options}
    changes["fields"] = ledger.fields | given.fields
    return ledger.model_copy(update=changes)


def ledger_from_mapping(data: Mapping[str, Any], folder: Path, source: str) -> Ledger:
    """Returns the [ledger] section from plain values. The arguments and errors are as in `from_mapping`."""
    try:
        return Ledger.model_validate(data, context={"folder": folder})
    except ValidationError as invalid:
        raise _refusal(invalid, source, "ledger") from None


def _read(path: Path, warn: Warn) -> dict[str, Any]:
    """Returns the file's plain values. Raises ConfigError if it is missing or unreadable."""
    guesses: list[str] = []
    try:
        data = tomllib.loads(decode(path.read_bytes(), str(path), warn=guesses.append))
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
        raise ConfigError(error.cause, _SAVE_AS_UTF_8) from None
    if guesses:
        _require_ascii_settings(path, data)
        warn(f"{path} is not Unicode, so its comments may be misread. {_SAVE_AS_UTF_8}")
    return data


def _require_ascii_settings(path: Path, data: dict[str, Any]) -> None:
    """Raises ConfigError unless all is ASCII, since a wrong guess would garble letters in every mail."""
    if not repr(data).isascii():
        raise ConfigError(
            f"{path} is not Unicode, so we cannot tell which letters its settings hold.", _SAVE_AS_UTF_8
        )


def from_mapping(data: Mapping[str, Any], folder: Path, source: str = "The configuration") -> Settings:
    """Returns the settings from plain values, with no file or variable read.

    Relative paths start at `folder`. Raises ConfigError, whose message starts with `source`.
    """
    try:
        # With the required sections present, errors name the missing keys rather than the sections.
        settings = Settings.model_validate({"newsletter": {}, "smtp": {}, **data}, context={"folder": folder})
    except ValidationError as invalid:
        raise _refusal(invalid, source) from None
    settings._folder = folder
    return settings


def known_keys() -> dict[str, list[str]]:
    """Returns each section's keys, as they are written in the file."""
    return dict(_sections(Settings))


def _sections(model: type[BaseModel], prefix: str = "") -> Iterator[tuple[str, list[str]]]:
    for name, section in _tables(model).items():
        inner = _tables(section)
        keys = [info.alias or key for key, info in section.model_fields.items() if key not in inner]
        yield prefix + name, keys
        yield from _sections(section, f"{prefix}{name}.")


def _tables(model: type[BaseModel]) -> dict[str, type[Section]]:
    """Returns the model's fields that are sections themselves, optional ones included."""
    tables = {}
    for name, field in model.model_fields.items():
        kind = field.annotation
        if arguments := get_args(kind):
            kind = arguments[0]
        if isinstance(kind, type) and issubclass(kind, Section):
            tables[name] = kind
    return tables


def _overlay(below: Any, above: Any) -> Any:
    """Returns `below` with the values of `above` laid over it, section by section."""
    if not (isinstance(below, dict) and isinstance(above, dict)):
        return above
    sections = {name.rpartition(".")[2] for name in known_keys()}
    merged = dict(below)
    for key, value in above.items():
        if key in sections:
            merged[key] = _overlay(below.get(key), value)
        else:  # a table that a variable gives whole, such as ledger.hidden, replaces the file's
            merged[key] = value
    return merged


def _environment() -> dict[str, Any]:
    """Returns the settings that NOTIFIER_ variables give. Raises ConfigError."""
    source = EnvSettingsSource(Settings, env_prefix="NOTIFIER_", env_nested_delimiter="__")  # type: ignore[arg-type]
    try:
        return source()
    except SettingsError as error:
        raise ConfigError(f"A NOTIFIER_ variable is unreadable: {error}.", "Write lists as JSON.") from None


def _refusal(invalid: ValidationError, source: str, *within: str) -> ConfigError:
    """Returns an error with the first few causes. `within` is the section, if only one was checked."""
    # Unknown keys come first, since a typo is often why another key is missing.
    errors = sorted(invalid.errors(), key=lambda error: error["type"] != "extra_forbidden")
    causes = "\n".join(f"{source}: {_explain(error, within)}" for error in errors[:5])
    return ConfigError(causes, "config.example.toml explains every key.")


def _explain(error: ErrorDetails, within: tuple[str, ...]) -> str:
    """Returns what is wrong with one key, in words for the person who wrote it."""
    parts = [part for part in (*within, *error["loc"]) if isinstance(part, str)]
    key = ".".join(parts)
    variable = "NOTIFIER_" + "__".join(parts).upper()
    if variable in os.environ:
        key += f" (from ${variable})"
    if error["type"] == "missing":
        section = ".".join(parts[:-1]) or parts[0]
        return f"{key} is missing. Add `{parts[-1]} = …` under [{section}]."
    if error["type"] in ("too_short", "string_too_short"):
        return f"{key} is empty. Give it a value."
    if error["type"] == "extra_forbidden":
        advice = _nearest(parts) or " Remove it."
        return f"{key} is not a known key.{advice}"
    reason = error["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    if not reason.endswith((".", "?")):
        reason += "."
    return f"{key} is not usable: {reason[0].lower()}{reason[1:]}"


def _nearest(parts: list[str]) -> str:
    """Returns a sentence on the section or key that was probably meant, or "" if none is near."""
    sections = known_keys()
    typed = parts[-1].lower()
    siblings = sections.get(".".join(parts[:-1]), list(sections))
    homes = [f"[{name}]" for name, keys in sections.items() if typed in keys]
    if homes and typed not in siblings:
        return f" It belongs under {' or '.join(homes)}."
    return suggestion(typed, siblings)
