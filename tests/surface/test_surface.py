"""Today's code offers all that the last release did, and its programs see the same.

For a change that is made on purpose, edit that part of the recording, and say so in CHANGELOG.md.
"""

import json

import pytest

from tests.stored.answers import assert_keeps
from tests.surface import names, programs
from tests.surface.record import LISTS, PROGRAMS, file_of, observation

# Each starts two interpreters.
SLOW = [names.default_addresses, programs.bridge_and_watch]


@pytest.mark.parametrize(
    "observe",
    [
        pytest.param(each, marks=pytest.mark.slow) if each in SLOW else each
        for each in LISTS + PROGRAMS
    ],
)
async def test_it_keeps_all_that_was_recorded(observe, tmp_path):
    assert_keeps(await observation(observe, tmp_path), json.loads(file_of(observe).read_bytes()))
