"""Every configuration key. config.example.toml explains them."""

from collections.abc import Mapping
from datetime import time, timedelta
from ipaddress import ip_network
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ConfigDict, Field, IPvAnyNetwork, SecretStr, model_validator

from notifier.config.relay_hosts import provider_at
from notifier.config.setting_types import (
    Address,
    AnyCase,
    BaseUrl,
    Colour,
    Duration,
    Encoding,
    FieldTemplate,
    Folded,
    Key,
    Language,
    Line,
    Link,
    LocalPath,
    OneOrMany,
    Origin,
    Period,
    TimeOfDay,
    Weekly,
    Zone,
    is_loopback,
    is_private_channel,
)
from notifier.core.card_facts import CHECKED, RESULTS
from notifier.core.errors import InvalidInput
from notifier.core.follows import Cadence
from notifier.core.states import ProviderName
from notifier.core.text import fold, translatable

Security = Literal["starttls", "tls", "none"]
Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
PluralCategory = Literal["zero", "one", "two", "few", "many", "other"]
Port = Annotated[int, Field(ge=1, le=65535)]
Positive = Annotated[int, Field(ge=1)]
Count = Annotated[int, Field(ge=0)]
Share = Annotated[float, Field(ge=0, le=1)]

# The word for a draft in each of our other languages.
TRANSLATED_DRAFT = ("entwurf", "borrador", "brouillon", "bozza", "下書き", "concept", "szkic", "rascunho")
DEFAULT_HIDDEN = {"status": ["draft", *TRANSLATED_DRAFT], "draft": ["true"]}
# SQLite and MySQL give 1 and 0 where PostgreSQL gives true and false.
_OTHER_SPELLING = {"1": "true", "0": "false", "true": "1", "false": "0"}
_NO_SECRET = SecretStr("")
_LOOPBACK = [ip_network("127.0.0.1"), ip_network("::1")]


def _is_in_clear_text(host: str, security: Security) -> bool:
    """Returns whether what we send to this host leaves the machine unencrypted."""
    return security == "none" and not is_loopback(host)


class Section(BaseModel):
    """One table of the configuration. An unknown key is an error, since it is most likely a typo."""

    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)


class NewsletterSettings(Section):
    name: Annotated[Line, Field(min_length=1, max_length=100)]
    base_url: BaseUrl
    sender: Address = Field(alias="from")
    reply_to: Address | None = None
    postal_address: Line = ""
    timezone: Zone = ZoneInfo("UTC")
    description: Line = "A short email when a card ships or changes status."
    consent: Line = ""
    templates: LocalPath | None = None
    archive: bool = True
    cadences: Annotated[list[Annotated[Cadence, AnyCase]], OneOrMany, Field(min_length=1)] = list(Cadence)
    language: Language = "en"
    noun: dict[PluralCategory, Annotated[Line, Field(min_length=1)]] = {}
    locales: LocalPath | None = None

    @property
    def usual_cadence(self) -> Cadence:
        """The cadence of a reader who chooses none: the most frequent one that is offered."""
        return next(cadence for cadence in Cadence if cadence in self.cadences)

    def chosen_cadence(self, typed: str, *, present: Cadence | None = None) -> Cadence:
        """Returns the cadence that a reader asks for. A blank means their `present` one, or else the usual.

        Raises InvalidInput unless it is offered, or is their present one.
        """
        if not typed.strip():
            return present or self.usual_cadence
        cadence = Cadence.parse(typed)
        if cadence not in (*self.cadences, present):
            raise InvalidInput(
                translatable("We do not send at that interval."), translatable("Choose another."), "cadence"
            )
        return cadence

    @model_validator(mode="after")
    def _noun_has_a_plural(self) -> Self:
        if self.noun and self.noun.keys().isdisjoint({"other", "many"}):
            raise ValueError('write noun like { one = "proposal", other = "proposals" }')
        return self


class Brand(Section):
    logo: LocalPath | None = None
    accent: Colour | None = None
    site_url: Link | None = None
    stylesheet: LocalPath | None = None
    privacy_url: Link | None = None
    links: dict[Annotated[Line, Field(min_length=1)], Link] = {}


class Database(Section):
    url: str = "sqlite:///notifier.db"
    folder: LocalPath | None = None
    keep_deliveries: Period = timedelta(days=30)


class Ledger(Section):
    url: str = ""
    query: str = ""
    evidence_query: str = ""
    git: str = ""
    branch: str = ""
    cache: LocalPath | None = None
    files: str = ""
    include: Annotated[list[str], OneOrMany] = []
    exclude: Annotated[list[str], OneOrMany] = []
    records: str = ""
    repeats: Annotated[Literal["last"] | None, AnyCase] = None
    next_page: str = ""
    fields: dict[Key, FieldTemplate] = {}
    encoding: Encoding | None = None
    date_order: Annotated[Literal["dmy", "mdy"] | None, AnyCase] = None
    watch: Annotated[list[Folded], OneOrMany, Field(min_length=1)] = ["status"]
    hidden: dict[Folded, Annotated[list[Folded], OneOrMany]] = DEFAULT_HIDDEN
    watch_evidence: bool = False
    checked: Annotated[list[Folded], OneOrMany] = list(CHECKED)
    scan_every: Period = timedelta(minutes=1)
    timeout: Period = timedelta(seconds=30)
    url_pattern: str = ""
    topic_separator: Annotated[str, Field(max_length=1)] = ","
    labels: dict[Folded, Line] = {}
    values: dict[Folded, dict[Folded, Line]] = {}

    @model_validator(mode="after")
    def _keys_fit_together(self) -> Self:
        if bool(self.url) != bool(self.query):
            raise ValueError("set both url and query for your own ledger, or neither for the built-in one")
        of_files = (self.git, self.files, self.fields, self.records, self.repeats, self.include, self.exclude)
        if self.url and any(of_files):
            raise ValueError(
                "url and query read a database, so remove git, files and their mapping, or else those two"
            )
        if self.branch and not self.git:
            raise ValueError("branch needs git")
        if self.git and "://" in self.files:
            raise ValueError("with git, files is a path inside the repository")
        if self.evidence_query and not self.url:
            raise ValueError("evidence_query needs url and query: the built-in ledger holds its own evidence")
        if self.url_pattern and not self.url_pattern.startswith(("http://", "https://")):
            raise ValueError('write url_pattern like "https://example.org/tools/{id}"')
        return self

    @property
    def tracked(self) -> list[str]:
        """The keys of a card's stored values: its watched fields, and its results if those are news."""
        if self.watch_evidence:
            return [*self.watch, RESULTS]
        return self.watch

    def caches(self, folder: Path) -> Path:
        """Returns where copies of repositories are kept, given the configuration's folder."""
        return self.cache or folder / ".ledger-cache"

    def label(self, field: str) -> str:
        """Returns the name that readers see for a watched field."""
        return self.labels.get(field) or field.replace("_", " ")

    def value_label(self, field: str, value: str) -> str:
        """Returns the label that readers see for a watched field's value, or the value if it has none."""
        labels: Mapping[str, str] = self.values.get(field, {})
        folded = fold(value)
        if label := labels.get(folded):
            return label
        other_spelling = _OTHER_SPELLING.get(folded, "")
        return labels.get(other_spelling) or value


class DigestSettings(Section):
    review: Annotated[Literal["manual", "auto"], AnyCase] = "manual"
    settle: Duration = timedelta(minutes=10)
    max_wait: Duration = timedelta(hours=2)
    auto_limit: Count = 25
    max_items: Annotated[int, Field(ge=1, le=500)] = 12
    schedule: Weekly | None = None


class RoundupSettings(Section):
    hour: TimeOfDay = time(8)
    weekday: Annotated[Weekday, AnyCase] = "monday"

    @property
    def weekday_number(self) -> int:
        return get_args(Weekday).index(self.weekday)


class SignupSettings(Section):
    allowed_origins: Annotated[list[Origin], OneOrMany] = []
    per_client_hour: Positive = 30
    per_hour: Positive = 500


class OAuth(Section):
    token_url: Line
    client_id: Annotated[Line, Field(min_length=1)]
    client_secret: SecretStr
    scope: Line = ""

    @model_validator(mode="after")
    def _secret_stays_secret(self) -> Self:
        if not is_private_channel(self.token_url):
            raise ValueError("token_url must start with https://, or the secret would travel in clear text")
        return self


class Oidc(Section):
    issuer: Line
    client_id: Annotated[Line, Field(min_length=1)]
    client_secret: SecretStr = _NO_SECRET
    required: bool = False
    ca_file: LocalPath | None = None

    @model_validator(mode="after")
    def _secret_stays_secret(self) -> Self:
        if not is_private_channel(self.issuer):
            raise ValueError("issuer must start with https://, or the secret would travel in clear text")
        return self


class Smtp(Section):
    host: Annotated[Line, Field(min_length=1)]
    port: Port = 587
    security: Annotated[Security, AnyCase] = "starttls"
    username: str = ""
    password: SecretStr = _NO_SECRET
    ca_file: LocalPath | None = None
    provider: Annotated[ProviderName, AnyCase] = "none"
    ses_configuration_set: Line = ""
    postmark_stream: Line = "broadcast"
    connections: Annotated[int, Field(ge=1, le=256)] = 8
    retry: Annotated[list[Duration], OneOrMany, Field(min_length=1)] = [
        timedelta(minutes=minutes) for minutes in (1, 5, 30, 120, 360)
    ]
    lease: Period = timedelta(seconds=30)
    timeout: Period = timedelta(seconds=60)
    pipelining: bool = True
    per_second: Count = 0
    per_minute: Count = 0
    per_hour: Count = 0
    per_day: Count = 0
    oauth: OAuth | None = None

    @model_validator(mode="before")
    @classmethod
    def _provider_follows_from_the_host(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {"provider": provider_at(str(given.get("host", ""))), **given}

    @model_validator(mode="after")
    def _credentials_stay_secret(self) -> Self:
        if self.oauth and not self.username:
            raise ValueError("with oauth, set username to the mailbox that sends")
        if self.username and _is_in_clear_text(self.host, self.security):
            raise ValueError('the password would travel in clear text; set security to "starttls" or "tls"')
        return self


class Dkim(Section):
    domain: Annotated[Folded, Field(pattern=r"^[A-Za-z0-9.-]+$")]
    selector: Annotated[Folded, Field(pattern=r"^[A-Za-z0-9._-]+$")]
    key_file: LocalPath


class Bounces(Section):
    return_path: Address | None = None
    soft_limit: Annotated[int, Field(ge=2)] = 3
    pause_at_bounces: Share = 0.05
    pause_at_complaints: Share = 0.003
    pause_after: Positive = 200

    @model_validator(mode="after")
    def _room_for_the_tag(self) -> Self:
        if self.return_path and self.return_path.address.index("@") > 27:
            raise ValueError("return_path may have 27 characters before the @, to leave room for its tag")
        return self


class Imap(Section):
    host: Line
    port: Port = 993
    security: Annotated[Security, AnyCase] = "tls"
    username: str
    password: SecretStr = _NO_SECRET
    ca_file: LocalPath | None = None
    folder: str = "INBOX"
    poll_every: Period = timedelta(minutes=5)
    oauth: OAuth | None = None

    @model_validator(mode="after")
    def _credentials_stay_secret(self) -> Self:
        if _is_in_clear_text(self.host, self.security):
            raise ValueError('the password would travel in clear text; set security to "tls" or "starttls"')
        return self


class Hooks(Section):
    username: str = "notifier"
    password: SecretStr = _NO_SECRET
    ses_topics: Annotated[list[str], OneOrMany] = []
    mailgun_signing_key: SecretStr = _NO_SECRET
    sendgrid_public_key: str = ""


class Web(Section):
    host: str = "127.0.0.1"
    port: Port = 8000
    trusted_proxies: Annotated[list[IPvAnyNetwork], OneOrMany] = _LOOPBACK


class Log(Section):
    format: Annotated[Literal["plain", "json"], AnyCase] = "plain"
    level: Annotated[Literal["debug", "info", "warning", "error"], AnyCase] = "info"


class Settings(Section):
    """The whole configuration, checked and frozen."""

    newsletter: NewsletterSettings
    brand: Brand = Brand()
    database: Database = Database()
    ledger: Ledger = Ledger()
    digest: DigestSettings = DigestSettings()
    roundup: RoundupSettings = RoundupSettings()
    signup: SignupSettings = SignupSettings()
    smtp: Smtp
    dkim: Dkim | None = None
    bounces: Bounces = Bounces()
    imap: Imap | None = None
    hooks: Hooks = Hooks()
    oidc: Oidc | None = None
    web: Web = Web()
    log: Log = Log()

    _folder: Path = Path()

    @property
    def allows_passwords(self) -> bool:
        """Whether editors may sign in with a password, and not only through OpenID Connect."""
        return self.oidc is None or not self.oidc.required

    @property
    def folder(self) -> Path:
        """Where relative paths start."""
        return self._folder
