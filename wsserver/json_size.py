"""Measures JSON text before it is decoded.

Decoding is one call that cannot be interrupted, and its time and memory follow the number of
values more than the number of bytes: 4 MiB can hold two million lists.
"""

_NOT_STRUCTURE = bytes(range(256)).translate(None, b',:[{"')
# Up to this count, the commas and brackets inside strings are not worth telling apart.
_FEW = 200


def count_values(data: bytes, limit: int, *, is_whole_message: bool = False) -> int:
    """About how many values and keys `data` holds, or else some number over `limit`."""
    # Those in a message's strings are counted again if a string is decoded as JSON. Up to half
    # of the limit, counting them twice cannot get the message refused.
    few = limit // 2 if is_whole_message else min(limit, _FEW)
    structure = data.translate(None, _NOT_STRUCTURE)
    if (at_most := len(structure) - structure.count(b'"')) <= few:
        return at_most
    if b'\\"' in data:
        # Escaped backslashes first, so that each quote left over opens or closes a string.
        unescaped = data.replace(b"\\\\", b"__").replace(b'\\"', b"__")
        structure = unescaped.translate(None, _NOT_STRUCTURE)
    if (strings := structure.count(b'"') // 2) > limit:
        return strings
    return sum(map(len, structure.split(b'"')[::2]))
