"""The fuzzer's targets, on seeded edits of its starting inputs."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.fuzz.targets import TARGETS

TOKENS = [
    *(bytes([byte]) for byte in b"{}[]\"'\\:,\n\0 -|@$%#\xff"),
    *(b"{{", b"}}", b"{%", b"%}", b"\\ud83d", b"1e999", b"9" * 30, b"null", b"---\n", b"[" * 300),
]
edits = st.tuples(
    st.integers(0, 2000), st.integers(0, 8), st.sampled_from(TOKENS) | st.binary(max_size=2)
)


@pytest.mark.parametrize("name", TARGETS)
@settings(max_examples=200)
@given(st.integers(0, 20), st.lists(edits, max_size=3))
def test_a_decoder_only_ever_refuses(name, choice, changes):
    target, seeds = TARGETS[name]
    data = seeds[choice % len(seeds)]
    for place, length, inserted in changes:
        place %= len(data) + 1
        data = data[:place] + inserted + data[place + length :]
    target(data)
