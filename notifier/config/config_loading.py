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
    """The configuration's file: the one given, else $NOTIFIER_CONFIG, else ./config.toml."""
    return given or Path(os.environ.get("NOTIFIER_CONFIG") or "config.toml")


def load(given: Path | None = None, warn: Warn = lambda _: None) -> Settings:
    """Reads the file, and lays the NOTIFIER_SECTION__KEY variables over it. Raises ConfigError."""
    path = config_path(given)
    return from_mapping(_overlay(_read(path, warn), _environment()), path.absolute().parent, str(path))


def load_ledger(given: Path | None = None, warn: Warn = lambda _: None) -> Ledger:
    """The [ledger] section alone, for work away from the installation. Without a file it is the default."""
    path = config_path(given)
    data = _overlay(_read(path, warn) if given or path.exists() else {}, _environment())
    return ledger_from_mapping(data.get("ledger", {}), path.absolute().parent, str(path))


def with_options(ledger: Ledger, options: Mapping[str, Any]) -> Ledger:
    """The section with a command's options laid over it.

    The options' `fields` add to the section's own. Raises ConfigError.
    """
    given = ledger_from_mapping(options, Path.cwd(), "The options")
    return ledger.model_copy(
        update={key: getattr(given, key) for key in options} | {"fields": ledger.fields | given.fields}
    )


def ledger_from_mapping(data: Mapping[str, Any], folder: Path, source: str) -> Ledger:
    """As `from_mapping`, for that section alone."""
    try:
        return Ledger.model_validate(data, context={"folder": folder})
    except ValidationError as invalid:
        raise _refusal(invalid, source, "ledger") from None


def _read(path: Path, warn: Warn) -> dict[str, Any]:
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
    """Raises ConfigError for other letters, since a wrong guess would garble them in every mail."""
    if not repr(data).isascii():
        raise ConfigError(
            f"{path} is not Unicode, so we cannot tell which letters its settings hold.", _SAVE_AS_UTF_8
        )


def from_mapping(data: Mapping[str, Any], folder: Path, source: str = "The configuration") -> Settings:
    """Settings from plain values, with no file or variable read.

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
    """Section -> its keys, as they are written in the file."""
    return dict(_sections(Settings))


def _sections(model: type[BaseModel], prefix: str = "") -> Iterator[tuple[str, list[str]]]:
    for name, section in _tables(model).items():
        own = section.model_fields.items()
        yield prefix + name, [info.alias or key for key, info in own if key not in _tables(section)]
        yield from _sections(section, f"{prefix}{name}.")


def _tables(model: type[BaseModel]) -> dict[str, type[Section]]:
    types = {
        name: (get_args(field.annotation) or [field.annotation])[0]
        for name, field in model.model_fields.items()
    }
    return {name: one for name, one in types.items() if isinstance(one, type) and issubclass(one, Section)}


def _overlay(below: Any, above: Any) -> Any:
    if not (isinstance(below, dict) and isinstance(above, dict)):
        return above
    names = {name.rpartition(".")[2] for name in known_keys()}
    # A table that a variable gives whole, such as ledger.hidden, replaces the file's.
    return below | {
        key: _overlay(below.get(key), value) if key in names else value for key, value in above.items()
    }


def _environment() -> dict[str, Any]:
    source = EnvSettingsSource(Settings, env_prefix="NOTIFIER_", env_nested_delimiter="__")  # type: ignore[arg-type]
    try:
        return source()
    except SettingsError as error:
        raise ConfigError(f"A NOTIFIER_ variable is unreadable: {error}.", "Write lists as JSON.") from None


def _refusal(invalid: ValidationError, source: str, *within: str) -> ConfigError:
    errors = sorted(invalid.errors(), key=lambda error: error["type"] != "extra_forbidden")
    causes = "\n".join(f"{source}: {_explain(error, within)}" for error in errors[:5])
    return ConfigError(causes, "config.example.toml explains every key.")


def _explain(error: ErrorDetails, within: tuple[str, ...]) -> str:
    parts = [part for part in (*within, *error["loc"]) if isinstance(part, str)]
    key = ".".join(parts)
    variable = "NOTIFIER_" + "__".join(parts).upper()
    if variable in os.environ:
        key += f" (from ${variable})"
    if error["type"] == "missing":
        return f"{key} is missing. Add `{parts[-1]} = …` under [{'.'.join(parts[:-1]) or parts[0]}]."
    if error["type"] in ("too_short", "string_too_short"):
        return f"{key} is empty. Give it a value."
    if error["type"] == "extra_forbidden":
        return f"{key} is not a known key.{_nearest(parts) or ' Remove it.'}"
    reason = error["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    return f"{key} is not usable: {reason[0].lower()}{reason[1:]}{'' if reason[-1] in '.?' else '.'}"


def _nearest(parts: list[str]) -> str:
    sections, typed = known_keys(), parts[-1].lower()
    siblings = sections.get(".".join(parts[:-1]), list(sections))
    homes = [f"[{name}]" for name, keys in sections.items() if typed in keys]
    if homes and typed not in siblings:
        return f" It belongs under {' or '.join(homes)}."
    return suggestion(typed, siblings)
