"""Which faults are injected, where and when. It depends on the seed alone."""

import math
import random
from dataclasses import dataclass
from itertools import count

# An episode is a storm, in which anything can fail, and then a siege, in which one node and the
# database are spared for longer than a rollback may take.
STORM_SECONDS = 8
SIEGE_SECONDS = 23
EPISODE_SECONDS = STORM_SECONDS + SIEGE_SECONDS
SMALL_FAULTS_PER_EPISODE = 520

NODES = ("node-0", "node-1")
DATABASE = "database"
PYTHON_REPLICAS = tuple(
    f"{style}{cached}-{number}"
    for style in ("async", "blocking")
    for cached in ("", "-cached")
    for number in range(4)
)
JAVASCRIPT_REPLICAS = tuple(
    f"javascript{cached}-{number}" for cached in ("", "-cached") for number in range(2)
)
REPLICAS = PYTHON_REPLICAS + JAVASCRIPT_REPLICAS

# The siege waits for these to end.
RESTARTS = ("kill", "empty database", "database restart", "restore")
# Each kind of small fault, with its weight.
ON_A_LINK = {
    "partition": 12,
    "slow link": 12,
    "black hole": 2,
    "black hole for new connections": 1,
    "refusal": 1,
    "cut": 2,
}
ON_A_REPLICA = {**ON_A_LINK, "cut in an update": 2, "silence in an update": 1, "restart": 1}
ON_A_NODE = {**ON_A_LINK, "freeze": 6, "cut in a write": 2, "silence in a write": 1}
LONG_ON_A_REPLICA = ("partition", "black hole", "slow link", "silence in an update", "refusal")
IN_A_WRITE = {"cut in a write": 5, "silence in a write": 2, "freeze in a write": 2}
# The sieges take these in turn. None leaves the node writing, for short faults in its writes.
LONG_ON_A_NODE = (
    "silence in a write",
    "partition",
    None,
    "freeze in a write",
    "empty database",
    "black hole",
    None,
    "slow link",
    "freeze",
    "kill in a write",
    "refusal",
)


@dataclass(frozen=True, order=True)
class Fault:
    # From the start of its episode.
    at: float
    kind: str
    # A fault of the network is on a node's link to the database, or on a replica's to the nodes.
    target: str
    seconds: float
    # For the choices that are made as it is injected.
    seed: int


def episodes(seed):
    chance = random.Random(seed)
    for number in count(seed - 1):
        yield sorted(_episode(chance, LONG_ON_A_NODE[number % len(LONG_ON_A_NODE)]))


def _episode(chance, siege):
    def fault(kind, target, earliest, latest, shortest=0.002, longest=1.5):
        seconds = math.exp(chance.uniform(math.log(shortest), math.log(longest)))
        return Fault(
            chance.uniform(earliest, latest), kind, target, seconds, chance.getrandbits(32)
        )

    def pick(weights):
        return chance.choices([*weights], [*weights.values()])[0]

    victim, spared = chance.sample(NODES, 2)
    yield fault("cut in a write", spared, 0, 0)
    yield fault("kill", spared, 1, 3)
    yield fault("empty database", victim, 0, 2, 0.5, 3)
    yield fault("database restart", DATABASE, 1, 5, longest=15 if chance.random() < 0.15 else 2)
    yield fault("restore", DATABASE, 0, STORM_SECONDS - 2)
    if siege:
        yield fault(siege, victim, STORM_SECONDS, STORM_SECONDS + 1, 22, 30)
    for _ in range(0 if siege else 20):
        yield fault(pick(IN_A_WRITE), victim, STORM_SECONDS, EPISODE_SECONDS)
    yield fault("greedy reader", spared, STORM_SECONDS, STORM_SECONDS + 10)

    # Small faults make a replica reconnect, which would hide what a long one does to it.
    frozen, cut_off = chance.sample(JAVASCRIPT_REPLICAS, 2)
    quiet = [cut_off, *chance.sample(PYTHON_REPLICAS, 5), frozen]
    noisy = [name for name in REPLICAS if name not in quiet]
    for name in quiet[:4]:
        yield fault(chance.choice(LONG_ON_A_REPLICA), name, 0, 15, 11, 25)
    # As a serverless function is. It wakes to a socket that looks open and brings nothing.
    yield fault("freeze", frozen, 8, 9, 12, 14)
    yield fault("black hole", frozen, 7, 8, 18, 20)
    for name in chance.sample([name for name in REPLICAS if "blocking" in name], 2):
        yield fault("fork", name, 0, 15, 12, 25)

    for _ in range(SMALL_FAULTS_PER_EPISODE):
        share, name = chance.random(), chance.choice(noisy)
        if share < 0.05:
            yield fault(pick(ON_A_NODE), spared, 0, STORM_SECONDS - 1, longest=1)
        elif share < 0.12:
            yield fault(pick(ON_A_NODE), victim, 0, EPISODE_SECONDS, longest=1)
        elif share < 0.2 and "cached" in name:
            yield fault("damaged cache", name, 0, EPISODE_SECONDS)
        elif share < 0.28 and "blocking" in name:
            yield fault("fork", name, 0, EPISODE_SECONDS, 0.05, 3)
        elif share < 0.28 and name in JAVASCRIPT_REPLICAS:
            yield fault("freeze", name, 0, EPISODE_SECONDS, 0.05, 3)
        else:
            longest = 8 if chance.random() < 0.05 else 1
            yield fault(pick(ON_A_REPLICA), name, 0, EPISODE_SECONDS, longest=longest)
