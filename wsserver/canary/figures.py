"""All that is known of one share of a canary, summed over all nodes. No I/O."""

from dataclasses import dataclass
from typing import NamedTuple

from wsserver.canary.evidence import Round
from wsserver.canary.looks import Measured
from wsserver.prompt.canary import SIDES, Side


@dataclass(slots=True)
class Figures:
    renders: int = 0
    reports: int = 0
    failures: int = 0
    failed_keys: int = 0


Sides = dict[Side, Figures]


def no_figures() -> Sides:
    return {side: Figures() for side in SIDES}


class Standing(NamedTuple):
    """The figures of one share of a canary, and the evidence from all its shares."""

    sides: Sides
    evidence: float
    # The round that the evidence is from.
    round: Round
    measured: Measured


class Need(NamedTuple):
    """What a ramp lacks. The words complete "Waiting for", and their figures change."""

    code: str
    words: str
