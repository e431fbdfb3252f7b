"""A token, and the token file, which holds only hashes."""

import hashlib
import logging
import os
import re
import secrets
import sys
from collections.abc import Hashable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import KW_ONLY, dataclass
from pathlib import Path

import orjson

from wsserver.access.identity import SERVERS_NAMES, Identity, Scope, check_prefixes, is_servers_name
from wsserver.errors import InvalidArguments, SetupError
from wsserver.formatting import timestamp
from wsserver.prompt.files import is_digest
from wsserver.prompt.names import EVERYTHING, PRODUCTION, Prefixes, as_prefixes
from wsserver.results import Json
from wsserver.sources.disk import replace_file

if sys.platform != "win32":
    import fcntl

# Format 1 is the same, with no prefixes.
FORMAT = 2
MAX_FILE_BYTES = 16 * 1024 * 1024
SCOPES = {str(scope): scope for scope in Scope if scope is not Scope.NONE}
_NAME = re.compile(r"\w[\w.@+-]{0,63}")
_FILE_KEYS = ("format", "tokens")
_TOKEN_KEYS = ("name", "scope", "sha256", "created", "prefixes")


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

    def as_json(self) -> Json:
        confined = {} if self.prefixes == EVERYTHING else {"prefixes": self.prefixes}
        return {"name": self.name, "scope": self.scope, "created": self.created, **confined}


def hash_of(secret: str) -> str:
    """A secret is 256 random bits, so a slow or salted hash would add nothing."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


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
    """Add a token, and return its secret, which is kept nowhere."""
    if not _NAME.fullmatch(name):
        raise SetupError("A token's name has up to 64 letters, digits and '._@+-'")
    if is_servers_name(name):
        raise SetupError(
            f"A token cannot be named {name}: the server itself uses {', '.join(SERVERS_NAMES)}"
        )
    confined_to = _prefixes(prefixes)
    secret = f"wss_{secrets.token_urlsafe(32)}"
    with _editing(path) as tokens:
        if any(token.name == name for token in tokens):
            raise SetupError(f"There is already a token named {name}; revoke it first")
        tokens.append(Token(name, scope, hash_of(secret), timestamp(), confined_to))
    return secret


def revoke(path: Path, name: str) -> None:
    with _editing(path) as tokens:
        if all(token.name != name for token in tokens):
            raise SetupError(f"There is no token named {name} in {path}")
        tokens[:] = [token for token in tokens if token.name != name]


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
            "created": str(time),
            **rest,
        }:
            if scope.lower() not in SCOPES:
                raise ValueError(f"the scope of token {number} is not one of {', '.join(SCOPES)}")
            if _NAME.fullmatch(name) and is_digest(sha256.lower()):
                prefixes = _prefixes(rest["prefixes"] or []) if "prefixes" in rest else EVERYTHING
                return Token(name, scope.lower(), sha256.lower(), time, prefixes)
    raise ValueError(f"token {number} needs a valid name, scope, sha256 and created")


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
def _editing(path: Path) -> Iterator[list[Token]]:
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
            document = {"format": FORMAT, "tokens": entries}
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
