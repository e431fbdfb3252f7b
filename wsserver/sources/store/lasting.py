"""Findings that were accepted ahead of their write: an approval, or a step of a ramp."""

import hashlib
import re

from wsserver.findings import describe
from wsserver.results import Finding

_WHEN_IT_FAILED = re.compile(r" at \d{4}-\S+$")
_WHO_CANNOT = re.compile(r".*(?= cannot (?:compile it without|render it, as|give chosen keys))")


def in_lasting_words(found: Finding) -> Finding:
    """They stay the same from one check to the next, and name no other team's client."""
    message = _WHEN_IT_FAILED.sub("", found["message"])
    if who := _WHO_CANNOT.match(message):
        message = f"a client or a node{message[who.end() :]}"
    return found | {"message": message}


def fingerprint_of(found: Finding) -> str:
    words = f"{found['code']} {describe(in_lasting_words(found))}"
    return hashlib.sha256(words.encode()).hexdigest()[:16]
