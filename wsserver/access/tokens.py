"""A token, the rules for changing a list of them, and the token file. Only hashes are kept."""

import hashlib
import logging
import os
import re
import secrets
import sys
import unicodedata
from collections.abc import Hashable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import KW_ONLY, dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from time import time

import orjson

from wsserver.access.identity import SERVERS_NAMES, Identity, Scope, check_prefixes, is_servers_name
from wsserver.errors import InvalidArguments, SetupError
from wsserver.formatting import timestamp
from wsserver.prompt.files import is_digest
from wsserver.prompt.names import EVERYTHING, PRODUCTION, Prefixes, as_prefixes, is_label
from wsserver.results import Json
from wsserver.sources.disk import replace_file

if sys.platform != "win32":
    import fcntl

# Format 2 has only the scopes read, write and promote, and no keys after "prefixes".
# Format 1 has no prefixes either.
FORMAT = 3
MAX_TOKENS = 50_000
MAX_FILE_BYTES = 16 * 1024 * 1024
SCOPES = {str(scope): scope for scope in Scope if scope is not Scope.NONE}
_NAME = re.compile(r"\w[\w.@+-]{0,63}")
_FILE_KEYS = ("format", "tokens")
_FORMAT_2_KEYS = ("name", "scope", "sha256", "created", "prefixes")
_TOKEN_KEYS = (*_FORMAT_2_KEYS, "label", "reports", "expires", "replaced")


@dataclass(frozen=True, slots=True)
class Token:
    name: str
    scope: str
    sha256: str
    created: str
    prefixes: Prefixes = EVERYTHING
    _: KW_ONLY
    # For the scope use.
    label: str | None = None
    may_report: bool = True
    # In seconds since 1970.
    expires: int | None = None
    # By a rotation. It works until its grace expires.
    is_replaced: bool = False
    # For a sign-in: the person's id, and the claims by which the policy gives them access.
    person: str | None = None
    claims: Json | None = None

    @property
    def identity(self) -> Identity:
        # An older file may have such a name. No token's own name has a colon.
        name = f"token:{self.name}" if is_servers_name(self.name) else self.name
        why = f"the token {self.name} has the scope {self.scope}"
        return Identity(
            *(name, SCOPES[self.scope], self.sha256, why, self.prefixes),
            id=self.person or f"token:{self.name}",
            label=(self.label or PRODUCTION) if SCOPES[self.scope] is Scope.USE else None,
            may_report=self.may_report,
            expires=self.expires,
        )

    @property
    def has_expired(self) -> bool:
        return self.expires is not None and self.expires <= time()

    def as_json(self) -> Json:
        described: Json = {"name": self.name, "scope": self.scope, "created": self.created}
        if self.prefixes != EVERYTHING:
            described["prefixes"] = self.prefixes
        if self.label:
            described |= {"label": self.label, "reports": self.may_report}
        if self.expires is not None:
            described["expires"] = timestamp(self.expires)
        return described | ({"replaced": True} if self.is_replaced else {})


def new_secret() -> str:
    return f"wss_{secrets.token_urlsafe(32)}"


def hash_of(secret: str) -> str:
    """A secret is 256 random bits, so a slow or salted hash would add nothing."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def new(
    name: str,
    scope: str,
    prefixes: list[str] | None = None,
    *,
    label: str | None = None,
    reports: bool = False,
    lifetime: int | None = None,
) -> tuple[Token, str]:
    """A token, and its secret, which is kept nowhere. `lifetime` is in seconds."""
    if not _NAME.fullmatch(name):
        raise SetupError("A token's name has up to 64 letters, digits and '._@+-'")
    if is_servers_name(name):
        raise SetupError(
            f"A token cannot be named {name}: the server itself uses {', '.join(SERVERS_NAMES)}"
        )
    secret, now = new_secret(), int(time())
    token = Token(name, scope, hash_of(secret), timestamp(now), _prefixes(prefixes))
    try:
        token = _with_label(token, label, reports)
    except ValueError as error:
        raise SetupError(f"Cannot make the token {name}: {error}") from None
    return replace(token, expires=None if lifetime is None else now + lifetime), secret


def add(tokens: list[Token], token: Token) -> None:
    """Names that look alike are refused, since the history would not tell their holders apart."""
    for other in tokens:
        if folded(other.name) == folded(token.name) and not other.is_replaced:
            state = ", which has expired" if other.has_expired else ""
            raise SetupError(
                f"There is already a token named {other.name}{state}; rotate or revoke it"
            )
    _append(tokens, token)


def remove(tokens: list[Token], name: str) -> bool:
    """With the secrets that it has replaced. False if there is none of that name."""
    before = len(tokens)
    tokens[:] = [token for token in tokens if token.name != name]
    return len(tokens) < before


def renew(
    tokens: list[Token], name: str, secret: str, grace: int, lifetime: int | None
) -> Token | None:
    """Give a token another secret. None if there is none of that name.

    Every earlier secret ends within `grace` seconds, and none later than it would have.
    """
    old = next((each for each in tokens if each.name == name and not each.is_replaced), None)
    if old is None:
        return None
    now = int(time())
    if lifetime is None and old.expires is not None:
        lifetime = old.expires - _seconds(old.created)
        if lifetime <= 0:
            raise SetupError(f"The token {name} was to expire before it was made; pass --expires")
    earlier = [each for each in tokens if each.name == name]
    remove(tokens, name)
    for each in earlier:
        if (ends := min(now + grace, each.expires or now + grace)) > now:
            tokens.append(replace(each, expires=ends, is_replaced=True))
    expires = None if lifetime is None else now + lifetime
    renewed = replace(old, sha256=hash_of(secret), created=timestamp(now), expires=expires)
    _append(tokens, renewed)
    return renewed


def folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


def _append(tokens: list[Token], token: Token) -> None:
    tokens[:] = [each for each in tokens if not (each.is_replaced and each.has_expired)]
    if len(tokens) >= MAX_TOKENS:
        raise SetupError(f"There are already {MAX_TOKENS:,} tokens; revoke some first")
    tokens.append(token)


def read(path: Path) -> list[Token]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise ValueError(f"it is over {MAX_FILE_BYTES:,} bytes")
        return _tokens_in(orjson.loads(data.decode("utf-8-sig")))
    except FileNotFoundError:
        reason = "there is no such file; 'wsserver token create' makes it"
    except OSError as error:
        reason = str(error.strerror)
    except UnicodeDecodeError:
        reason = "it is not UTF-8 text"
    except orjson.JSONDecodeError as error:
        reason = f"it is not JSON ({error})"
    except (ValueError, InvalidArguments) as error:
        reason = str(error)
    raise SetupError(f"Cannot read the tokens in {path}: {reason}")


def create(path: Path, name: str, scope: str, prefixes: list[str] | None = None) -> str:
    """Add a token, and return its secret."""
    token, secret = new(name, scope, prefixes)
    with editing(path) as tokens:
        add(tokens, token)
    return secret


def revoke(path: Path, name: str) -> None:
    with editing(path) as tokens:
        if not remove(tokens, name):
            raise SetupError(f"There is no token named {name} in {path}")


def _tokens_in(document: object) -> list[Token]:
    match document:
        case {"format": int(number)} if number > FORMAT:
            raise ValueError("a newer wsserver wrote it; upgrade")
        case {"format": int(), "tokens": list(entries)}:
            _check_keys(document, _FILE_KEYS, "it")
            return [_token(entry, number) for number, entry in enumerate(entries, 1)]
    raise ValueError("it is not a file that 'wsserver token create' made")


def _token(entry: object, number: int) -> Token:
    _check_keys(entry, _TOKEN_KEYS, f"token {number}")
    match entry:
        case {
            "name": str(name),
            "scope": str(scope),
            "sha256": str(sha256),
            "created": str(created),
            **rest,
        }:
            if scope.lower() not in SCOPES:
                raise ValueError(f"the scope of token {number} is not one of {', '.join(SCOPES)}")
            if _NAME.fullmatch(name) and is_digest(sha256.lower()):
                prefixes = _prefixes(rest["prefixes"] or []) if "prefixes" in rest else EVERYTHING
                token = Token(name, scope.lower(), sha256.lower(), created, prefixes)
                token = _with_label(token, rest.get("label"), rest.get("reports", False))
                expires = _seconds(rest["expires"]) if "expires" in rest else None
                return replace(token, expires=expires, is_replaced=rest.get("replaced") is True)
    raise ValueError(f"token {number} needs a valid name, scope, sha256 and created")


def _with_label(token: Token, label: object, reports: object) -> Token:
    if SCOPES[token.scope] is not Scope.USE:
        if label is not None or reports:
            raise ValueError(f"a label and reports are for the scope use, not {token.scope}")
        return token
    label = PRODUCTION if label is None else label
    if not (isinstance(label, str) and is_label(label)):
        raise ValueError(f"{str(label)[:80]!r} is not the name of a label")
    return replace(token, label=label, may_report=reports is True)


def _seconds(written: object) -> int:
    try:
        moment = datetime.fromisoformat(written if isinstance(written, str) else "")
    except ValueError:
        raise InvalidArguments(
            f"{str(written)[:80]!r} is not a time such as 2026-01-31T12:00:00Z"
        ) from None
    return int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())


def _format_for(entries: list[Json]) -> int:
    """Release 2 ignores a key that it does not know, but refuses a later format."""
    is_new = (e["scope"] in ("use", "undo") or e.keys() - _FORMAT_2_KEYS for e in entries)
    return FORMAT if any(is_new) else 2


def _check_keys(written: object, known: tuple[str, ...], what: str) -> None:
    """A misspelt restriction must not leave a token without it."""
    for key in written if isinstance(written, dict) else ():
        if key not in known:
            raise ValueError(
                f"{what} has the unknown key {key[:80]!r}; the keys are {', '.join(known)}"
            )


def _prefixes(written: object) -> Prefixes:
    if written is None:
        return EVERYTHING
    if not isinstance(written, list):
        raise ValueError("a token's prefixes are a list")
    check_prefixes(written)
    return as_prefixes(written)


@contextmanager
def editing(path: Path) -> Iterator[list[Token]]:
    try:
        with ExitStack() as stack:
            # The folder is what is locked, since the file itself is replaced.
            if sys.platform != "win32":
                folder = os.open(path.resolve().parent, os.O_RDONLY)
                stack.callback(os.close, folder)
                fcntl.flock(folder, fcntl.LOCK_EX)
            tokens = read(path) if path.exists() and path.stat().st_size else []
            yield tokens
            entries = [token.as_json() | {"sha256": token.sha256} for token in tokens]
            document = {"format": _format_for(entries), "tokens": entries}
            options = orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE
            replace_file(path, orjson.dumps(document, option=options), mode=0o600, durable=True)
    except OSError as error:
        raise SetupError(f"Cannot write {path}: {error.strerror}") from None


logger = logging.getLogger("wsserver")


class TokenFile:
    """The file of a running server."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._signature = self._stat()
        # By the hash of the secret. A change makes a new mapping.
        self.identities = self._read()

    def refresh(self) -> None:
        signature = self._stat()
        if signature == self._signature:
            return
        self._signature = signature
        try:
            self.identities = self._read()
        except SetupError as error:
            # A bad save must not shut every client out.
            logger.error("%s. The tokens read before stay in force.", error.message)

    def _stat(self) -> Hashable:
        try:
            status = self._path.stat()
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns

    def _read(self) -> dict[Hashable, Identity]:
        return {token.sha256: token.identity for token in read(self._path)}
