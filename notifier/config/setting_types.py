"""The kinds of value that settings take."""

import codecs
import re
from dataclasses import dataclass
from datetime import time, timedelta
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote, urlsplit
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, BeforeValidator, PlainValidator, ValidationInfo
from pydantic_settings import NoDecode

from notifier.core import addresses
from notifier.core.errors import InvalidInput
from notifier.core.files.table_files import column_name
from notifier.core.schedules import Schedule
from notifier.core.text import fold, one_line, suggestion, web_url, without_campaigns
from notifier.core.times import parse_duration

_NAMED = re.compile(r'"?(.*?)"?\s*<([^<>]*)>')


@dataclass(frozen=True)
class Mailbox:
    """An address with its display name, which may be blank."""

    name: str
    address: str

    @property
    def domain(self) -> str:
        return self.address.rpartition("@")[2]


def is_private_channel(url: str) -> bool:
    """Whether a secret may be sent there: it is https, or stays on this machine."""
    parts = urlsplit(url)
    return bool(parts.hostname) and (
        parts.scheme == "https" or (parts.scheme == "http" and is_loopback(parts.hostname or ""))
    )


def is_loopback(host: str) -> bool:
    """Whether the name or IP address means this machine. No name is looked up."""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower().rstrip(".").rpartition(".")[2] == "localhost"


def _mailbox(value: object) -> Mailbox:
    text = one_line(str(value))
    name, address = named.groups() if (named := _NAMED.fullmatch(text)) else ("", text)
    try:
        address = addresses.parse(address)
    except InvalidInput:
        raise ValueError(
            'write one address, as "pack@example.org" or "The Pack <pack@example.org>"'
        ) from None
    if not address.isascii():
        raise ValueError("use an address with only ASCII before the @, so that every relay accepts it")
    return Mailbox(name, address)


def _base_url(value: str) -> str:
    parts = urlsplit(value.strip())
    host = parts.hostname
    if parts.scheme not in ("http", "https") or not host or re.search(r"[\s<>\"?#@]", value.strip()):
        raise ValueError('write the public address, such as "https://example.org/pack", with no query')
    if parts.scheme == "http" and not is_loopback(host):
        raise ValueError("use https: plain http is only allowed on loopback")
    if not host.isascii():
        host = addresses.parse(f"a@{host}").rpartition("@")[2]
    netloc = (f"[{host}]" if ":" in host else host) + (f":{parts.port}" if parts.port else "")
    url = f"{parts.scheme}://{netloc}{quote(parts.path, safe='/%').rstrip('/')}"
    # List-Unsubscribe may not be folded, and a header line holds 998 characters.
    if len(url) > 900:
        raise ValueError("use at most 900 characters, so that links fit on one header line")
    return url


def _origin(value: str) -> str:
    parts = urlsplit(value.strip().lower())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.path.strip("/") or "*" in value:
        raise ValueError('write a scheme and a host, such as "https://example.org"')
    return f"{parts.scheme}://{parts.netloc}"


def _zone(value: object) -> ZoneInfo:
    try:
        return ZoneInfo(str(value).strip())
    except (KeyError, ValueError, OSError):
        hint = suggestion(str(value), sorted(available_timezones()))
        raise ValueError(f'name a zone such as "Europe/Berlin".{hint}') from None


def _time_of_day(value: object) -> time:
    match = re.fullmatch(r"(\d{1,2})(?::(\d\d)(?::00)?)?", str(value).strip())
    if not match or int(match[1]) > 23 or int(match[2] or 0) > 59:
        raise ValueError('write a time of day such as "08:00"')
    return time(int(match[1]), int(match[2] or 0))


def _positive(span: timedelta) -> timedelta:
    if not span:
        raise ValueError('use a duration longer than "0s"')
    return span


def _beside_file(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path.cwd())
    return folder / path.expanduser()


def _language(value: str) -> str:
    match = re.fullmatch(r"([a-z]{2,3})(?:[-_]([a-z]{4}))?(?:[-_]([a-z]{2}|\d{3}))?", fold(value))
    if not match:
        raise ValueError('write the code of a language, such as "de" or "pt-BR"')
    return "-".join(filter(None, [match[1], (match[2] or "").title(), (match[3] or "").upper()]))


def _colour(value: str) -> str:
    match = re.fullmatch(r"#?((?:[0-9a-f]{3}){1,2})", fold(value))
    if not match:
        raise ValueError('write a colour in hex, such as "#7a1f5c"')
    return "#" + "".join(digit * (6 // len(match[1])) for digit in match[1])


def _link(value: str) -> str:
    if without_campaigns(value) != value:
        raise ValueError("take its campaign parameters out, since they would track readers")
    if not (url := value if re.fullmatch(r"mailto:[^\s<>\"@]+@[^\s<>\"]+", value) else web_url(value)):
        raise ValueError('write a whole address, such as "https://example.org/about"')
    return url


def _encoding(name: str) -> str:
    try:
        return codecs.lookup(name).name
    except LookupError:
        raise ValueError("name an encoding such as cp1250 or shift_jis") from None


def _template(source: str) -> str:
    from jinja2 import Environment, TemplateSyntaxError

    try:
        Environment().compile(source)
    except TemplateSyntaxError as error:
        raise ValueError(f'{str(error.message).rstrip(".")}. Write it like "PEP {{{{ pep }}}}"') from None
    return source


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _as_text(value: Any) -> Any:
    return str(value).lower() if isinstance(value, bool | int) else value


Line = Annotated[str, AfterValidator(one_line)]
Duration = Annotated[timedelta, PlainValidator(lambda value: parse_duration(str(value)))]
Period = Annotated[Duration, AfterValidator(_positive)]
Address = Annotated[Mailbox, NoDecode, PlainValidator(_mailbox)]
BaseUrl = Annotated[str, AfterValidator(_base_url)]
Origin = Annotated[str, AfterValidator(_origin)]
Zone = Annotated[ZoneInfo, PlainValidator(_zone)]
TimeOfDay = Annotated[time, PlainValidator(_time_of_day)]
Weekly = Annotated[Schedule, NoDecode, PlainValidator(lambda value: Schedule.parse(str(value)))]
LocalPath = Annotated[Path, AfterValidator(_beside_file)]
Folded = Annotated[str, BeforeValidator(_as_text), AfterValidator(fold)]
Language = Annotated[str, AfterValidator(_language)]
Colour = Annotated[str, AfterValidator(_colour)]
Link = Annotated[str, AfterValidator(_link)]
Key = Annotated[str, AfterValidator(column_name)]
FieldTemplate = Annotated[str, AfterValidator(_template)]
Encoding = Annotated[str, AfterValidator(_encoding)]
OneOrMany = BeforeValidator(_as_list)
AnyCase = BeforeValidator(lambda value: fold(value) if isinstance(value, str) else value)
