"""The kinds of value that settings take."""

import codecs
import re
from dataclasses import dataclass
from datetime import time, timedelta
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import SplitResult, quote, urlsplit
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
    """Returns whether a secret may be sent there: it is https, or stays on this machine."""
    parts = urlsplit(url)
    if not parts.hostname:
        return False
    if parts.scheme == "http":
        return is_loopback(parts.hostname)
    return parts.scheme == "https"


def is_loopback(host: str) -> bool:
    """Returns whether the name or IP address means this machine. No name is looked up."""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower().rstrip(".").rpartition(".")[2] == "localhost"


def _mailbox(value: object) -> Mailbox:
    text = one_line(str(value))
    name, address = "", text
    if named := _NAMED.fullmatch(text):
        name, address = named.groups()
    try:
        address = addresses.parse(address)
    except InvalidInput:
        raise ValueError(
            'write one address, as "pack@example.org" or "The Pack <pack@example.org>"'
        ) from None
    if not address.isascii():
        raise ValueError("use an address with only ASCII before the @, so that every relay accepts it")
    return Mailbox(name, address)


def _web_host(parts: SplitResult) -> str | None:
    """Returns the host of an http or https URL, or None if it is another kind or has no host."""
    if parts.scheme not in ("http", "https"):
        return None
    return parts.hostname


def _netloc(host: str, parts: SplitResult) -> str:
    """Returns the host in ASCII, with the URL's port if it has one."""
    if not host.isascii():  # the parser of mail addresses knows how to encode a domain
        host = addresses.parse(f"a@{host}").rpartition("@")[2]
    if ":" in host:  # an IPv6 address
        host = f"[{host}]"
    if parts.port:
        return f"{host}:{parts.port}"
    return host


def _base_url(value: str) -> str:
    """Returns the address in ASCII, without a last slash. Raises ValueError if links cannot start with it."""
    text = value.strip()
    parts = urlsplit(text)
    host = _web_host(parts)
    if host is None or re.search(r"[\s<>\"?#@]", text):
        raise ValueError('write the public address, such as "https://example.org/pack", with no query')
    if parts.scheme == "http" and not is_loopback(host):
        raise ValueError("use https: plain http is only allowed on loopback")
    path = quote(parts.path, safe="/%").rstrip("/")
    url = f"{parts.scheme}://{_netloc(host, parts)}{path}"
    # List-Unsubscribe may not be folded, and a header line holds 998 characters.
    if len(url) > 900:
        raise ValueError("use at most 900 characters, so that links fit on one header line")
    return url


def _origin(value: str) -> str:
    parts = urlsplit(value.strip().lower())
    has_more = parts.path.strip("/") != "" or "*" in value
    if _web_host(parts) is None or has_more:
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
    if match:
        hour, minute = map(int, match.groups("0"))
        if hour <= 23 and minute <= 59:
            return time(hour, minute)
    raise ValueError('write a time of day such as "08:00"')


def _positive(span: timedelta) -> timedelta:
    if not span:
        raise ValueError('use a duration longer than "0s"')
    return span


def _beside_file(path: Path, info: ValidationInfo) -> Path:
    context = info.context or {}
    folder: Path = context.get("folder", Path.cwd())
    return folder / path.expanduser()


def _language(value: str) -> str:
    match = re.fullmatch(r"([a-z]{2,3})(?:[-_]([a-z]{4}))?(?:[-_]([a-z]{2}|\d{3}))?", fold(value))
    if not match:
        raise ValueError('write the code of a language, such as "de" or "pt-BR"')
    language, script, region = match.groups("")
    return "-".join(part for part in (language, script.title(), region.upper()) if part)


def _colour(value: str) -> str:
    match = re.fullmatch(r"#?((?:[0-9a-f]{3}){1,2})", fold(value))
    if not match:
        raise ValueError('write a colour in hex, such as "#7a1f5c"')
    digits = match[1]
    if len(digits) == 3:
        digits = "".join(digit + digit for digit in digits)
    return f"#{digits}"


def _link(value: str) -> str:
    if without_campaigns(value) != value:
        raise ValueError("take its campaign parameters out, since they would track readers")
    if re.fullmatch(r"mailto:[^\s<>\"@]+@[^\s<>\"]+", value):
        return value
    url = web_url(value)
    if not url:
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
        cause = str(error.message).rstrip(".")
        raise ValueError(cause + '. Write it like "PEP {{ pep }}"') from None
    return source


def _as_list(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return value
    return [value]


def _as_text(value: Any) -> Any:
    if isinstance(value, bool | int):
        return str(value).lower()
    return value


def _folded_if_text(value: Any) -> Any:
    if isinstance(value, str):
        return fold(value)
    return value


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
AnyCase = BeforeValidator(_folded_if_text)
