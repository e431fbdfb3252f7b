"""The outcomes of the latest runs, in memory, for a server that has no store to keep them."""

from collections.abc import Sequence

import orjson

from wsserver.evaluation.outcomes import encode
from wsserver.evaluation.verdicts import Tested
from wsserver.results import Outcome, StoredOutcomes
from wsserver.tasks import in_reader_thread

MOST_RUNS = 40


class RecentOutcomes:
    def __init__(self) -> None:
        # The oldest first.
        self._encoded: dict[Tested, str] = {}

    def load(self, tested: Tested) -> StoredOutcomes:
        stored: StoredOutcomes = orjson.loads(self._encoded.get(tested, "{}"))
        return stored

    async def save(
        self,
        tested: Tested,
        keys: Sequence[str | None],
        outcomes: Sequence[Outcome],
        earlier: StoredOutcomes,
    ) -> None:
        encoded = await in_reader_thread(encode, keys, outcomes, earlier)
        self._encoded.pop(tested, None)
        self._encoded[tested] = encoded
        if len(self._encoded) > MOST_RUNS:
            del self._encoded[next(iter(self._encoded))]
