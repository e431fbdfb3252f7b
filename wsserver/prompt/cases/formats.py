"""The values of a JSON Schema's `format`, checked as ajv-formats checks them."""

import re
from calendar import monthrange
from collections.abc import Callable
from functools import partial
from ipaddress import IPv4Address, IPv6Address
from typing import Any

from wsserver.prompt.cases.javascript import is_number

_LABEL = r"[a-z\d](?:[a-z\d-]{0,%s}[a-z\d])?"
_ATOM = r"[\w!#$%&'*+/=?^`{|}~-]+"
# RFC 3986's characters of a path.
_PATH = r"(?:[\w.~!$&'()*+,;=:@/-]|%[\da-f]{2})"
_AUTHORITY = rf"//?(?:(?:(?![/@]){_PATH})*@)?\[([\da-f:.]+)\](?::\d*)?(?![^/?#])"
_AFTER_SCHEME = rf"(?:{_AUTHORITY})?{_PATH}*(?:\?(?:{_PATH}|\?)*)?(?:#(?:{_PATH}|\?)*)?"
_SCHEME = r"[a-z][a-z\d+.-]*:"
_WORD = r"[a-z\d\xa1-\uffff]+"
_HOST = rf"(?:{_WORD}(?:-{_WORD})*\.)+[a-z\xa1-\uffff]{{2,}}"
_BASE64 = r"(?:[a-z\d+/]{4})*(?:[a-z\d+/]{2}[a-z\d+/=]=)?"
_POINTER = r"(?:/(?:[^~/]|~[01])*)*"


def _match(pattern: str, text: str) -> re.Match[str] | None:
    return re.fullmatch(pattern, text, re.ASCII | re.IGNORECASE)


def _is_date(text: str) -> bool:
    found = _match(r"(\d{4})-(0[1-9]|1[0-2])-(\d\d)", text)
    return bool(found and 1 <= int(found[3]) <= monthrange(int(found[1]), int(found[2]))[1])


def _is_time(text: str, needs_zone: bool = True) -> bool:
    zone = r"(z|([+-])([01]\d|2[0-3])(?::?([0-5]\d))?)?"
    found = _match(rf"([01]\d|2[0-3]):([0-5]\d):([0-5]\d|60)(?:\.\d+)?{zone}", text)
    if not found or (needs_zone and not found[4]):
        return False
    offset = (int(found[6] or 0) * 60 + int(found[7] or 0)) * (-1 if found[5] == "-" else 1)
    # A leap second is the last of a day in UTC.
    return found[3] != "60" or int(found[1]) * 60 + int(found[2]) - offset in (-1, 1439)


def _is_moment(text: str, needs_zone: bool = True) -> bool:
    found = _match(r"(.{10})[t\s](.+)", text)
    return bool(found and _is_date(found[1]) and _is_time(found[2], needs_zone))


def _address(kind: type[IPv4Address | IPv6Address], text: str) -> Any:
    try:
        return "%" not in text and kind(text)
    except ValueError:
        return None


def _is_uri(pattern: str, text: str) -> bool:
    found = _match(pattern, text)
    return bool(found and (found[1] is None or _address(IPv6Address, found[1])))


def _is_url(text: str) -> bool:
    """Of a public host."""
    found = _match(r"(?:https?|ftp)://(?:\S+@)?([^\s/:@]+)(?::\d{2,5})?(?:/\S*)?", text)
    if found and (address := _address(IPv4Address, found[1])):
        first, second, _, last = address.packed
        is_local = first in (10, 127) or (first, second) in ((169, 254), (192, 168))
        is_local |= first == 172 and 16 <= second <= 31
        return not is_local and 0 < first < 224 and 0 < last < 255
    return bool(found and _match(_HOST, found[1]))


_OF_TEXT: dict[str, Callable[[str], object]] = {
    "date": _is_date,
    "time": _is_time,
    "date-time": _is_moment,
    "iso-time": partial(_is_time, needs_zone=False),
    "iso-date-time": partial(_is_moment, needs_zone=False),
    "ipv4": partial(_address, IPv4Address),
    "ipv6": partial(_address, IPv6Address),
    "url": _is_url,
    "uri": partial(_is_uri, rf"{_SCHEME}(?=[^?#]){_AFTER_SCHEME}"),
    "uri-reference": partial(_is_uri, rf"(?:{_SCHEME})?" + _AFTER_SCHEME.replace("~", '~"')),
    # One line of Base64 is enough for it.
    "byte": lambda text: any(_match(_BASE64, line) for line in text.split("\n")),
}
_OF_TEXT |= {
    name: partial(_match, pattern)
    for name, pattern in {
        "duration": r"(?-i:P(?=.)(?:\d+W|(?:\d+Y)?(?:\d+M)?(?:\d+D)?"
        r"(?:T(?=\d)(?:\d+H)?(?:\d+M)?(?:\d+S)?)?))",
        "email": rf"{_ATOM}(?:\.{_ATOM})*@{_LABEL % ''}(?:\.{_LABEL % ''})+",
        "hostname": rf"(?=.{{1,253}}\.?\Z){_LABEL % 61}(?:\.{_LABEL % 61})*\.?",
        "uuid": r"(?:urn:uuid:)?[\da-f]{8}(?:-[\da-f]{4}){4}[\da-f]{8}",
        "json-pointer": _POINTER,
        "relative-json-pointer": rf"(?:0|[1-9]\d*)(?:#|{_POINTER})",
    }.items()
}
_OF_NUMBERS: dict[str, Callable[[float], object]] = {
    "int32": lambda number: number % 1 == 0 and -(2**31) <= number < 2**31,
    "int64": lambda number: number % 1 == 0,
}
FORMATS = (*_OF_TEXT, *_OF_NUMBERS, "float", "double", "password", "binary")


def has_format(value: Any, name: str) -> bool:
    """A format says nothing of values of another type."""
    if isinstance(value, str) and name in _OF_TEXT:
        return bool(_OF_TEXT[name](value))
    return not (is_number(value) and name in _OF_NUMBERS) or bool(_OF_NUMBERS[name](value))
