"""The sizes and times of a run."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The defaults are those of a full run."""

    # A smoke run checks replies, but judges no target and writes no chart.
    is_smoke: bool = False
    # Of the worst cases, only those whose name holds this.
    only: str = ""
    rounds: int = 11
    seconds: float = 1
    # Node's compiler needs some seconds to reach its best.
    node_warm_up_seconds: float = 8
    prompts: int = 10_000
    starts: int = 3
    replicas: int = 1000
    renders: int = 20_000
    # A multiple of 100, from 200.
    hosts: int = 10_000
    # Each server gets its idle hosts this many times. Both at once would need twice the sockets.
    idle_turns: int = 3
    fleet_seconds: float = 20
    simulations: int = 400
    cases: int = 1000
    abuse_seconds: float = 4
    # An abuser's number of files or connections is divided by this.
    abuse_divisor: int = 1
    soak_seconds: float = 600


FULL = Settings()
SMOKE = Settings(
    is_smoke=True,
    rounds=1,
    seconds=0.2,
    node_warm_up_seconds=0.2,
    prompts=100,
    starts=1,
    replicas=20,
    renders=100,
    hosts=200,
    idle_turns=1,
    fleet_seconds=1,
    simulations=2,
    cases=10,
    abuse_seconds=0.3,
    abuse_divisor=50,
    soak_seconds=1,
)
