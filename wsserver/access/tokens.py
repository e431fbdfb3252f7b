"""The file of tokens. It holds only their hashes, so reading it gives no access."""

import hashlib
import os
import re
import secrets
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

import orjson

from wsserver.access.identity import LOCAL, STRANGER, Scope
from wsserver.clock import timestamp
from wsserver.errors import SetupError
from wsserver.registry.files import is_digest
from wsserver.registry.saving import replace_file

if sys.platform != "win32":
    import fcntl

FORMAT = 1
MAX_FILE_BYTES = 16 * 1024 * 1024
SCOPES = {str(scope): scope for scope in Scope if scope is not Scope.NONE}
_NAME = re.compile(r"\w[\w.@+-]{0,63}")


@dataclass(frozen=True, slots=True)
class Token:
    name: str
    scope: str
    sha256: str
    created: str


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
    except ValueError as error:
        reason = str(error)
    raise SetupError(f"Cannot read the tokens in {path}: {reason}")


def create(path: Path, name: str, scope: str) -> str:
    """Add a token, and return its secret, which is kept nowhere."""
    if not _NAME.fullmatch(name) or name in (LOCAL.name, STRANGER.name):
        raise SetupError(
            "A token's name has up to 64 letters, digits and '._@+-', "
            f"and is not '{LOCAL.name}' or '{STRANGER.name}'"
        )
    secret = f"wss_{secrets.token_urlsafe(32)}"
    with _editing(path) as tokens:
        if any(token.name == name for token in tokens):
            raise SetupError(f"There is already a token named {name}; revoke it first")
        tokens.append(Token(name, scope, hash_of(secret), timestamp()))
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
            return [_token(entry, number) for number, entry in enumerate(entries, 1)]
    raise ValueError("it is not a file that 'wsserver token create' made")


def _token(entry: object, number: int) -> Token:
    match entry:
        case {"name": str(name), "scope": str(scope), "sha256": str(sha256), "created": str(time)}:
            if scope.lower() not in SCOPES:
                raise ValueError(f"the scope of token {number} is not one of {', '.join(SCOPES)}")
            if _NAME.fullmatch(name) and is_digest(sha256.lower()):
                return Token(name, scope.lower(), sha256.lower(), time)
    raise ValueError(f"token {number} needs a valid name, scope, sha256 and created")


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
            document = {"format": FORMAT, "tokens": [asdict(token) for token in tokens]}
            options = orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE
            replace_file(path, orjson.dumps(document, option=options), mode=0o600)
    except OSError as error:
        raise SetupError(f"Cannot write {path}: {error.strerror}") from None
