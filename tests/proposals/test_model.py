"""Random writes by several people, on two nodes. Production changes only as the model allows.

For a longer run, set MODEL_HISTORIES=50 or so. MODEL_SEED is the first history's seed.
"""

import os
import random
from collections import Counter, defaultdict

import pytest

import wsserver
from tests.proposals.support import database_of
from tests.support import write
from tests.writes.deployment import run_sql

FIRST_SEED = int(os.environ.get("MODEL_SEED", 0))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("MODEL_HISTORIES", 2)))
STEPS = 300
NAMES = ["p", "q"]
TEXTS = ["One", "Two", "Three", "Four {{ x }}"]
ACCEPTED = ["undone", "further-back", "discards", "breaking"]
PRODUCTION = """
    SELECT name, version, candidate, share, is_guarded, revision FROM wsserver_labels
    LEFT JOIN wsserver_steps ON id = last_move AND event IN ('started', 'changed')
    WHERE label = 'production'
"""
NOTHING = (None, None, None, None, 0)


class Model:
    """It knows the labels from the tables, and the proposals from what proposers were told."""

    def __init__(self):
        self.labels = {"p": (1, None, None, None, 1)}
        self.served, self.undone = defaultdict(set, p={1}), defaultdict(set)
        self.authors = {("p", 1): "founder"}
        # By number: the proposer, the moves, and production as it then was.
        self.open = {}
        self.met = Counter()

    def note(self, who, changes):
        for move in changes:
            if move["created"]:
                self.authors.setdefault((move["name"], move["to"]), who)

    def why_not(self, who, number):
        if number not in self.open:
            return "closed"
        proposer, moves, labels = self.open[number]
        if any(labels.get(m["name"]) != self.labels.get(m["name"]) for m in moves):
            return "stale"
        versions = [(m["name"], m.get("canary", {}).get("version", m.get("to"))) for m in moves]
        if who not in ("lead", "second") or who == proposer:
            return "no approver"
        return "an author" if who in map(self.authors.get, versions) else None

    def approved(self, who, number, labels):
        assert self.why_not(who, number) is None
        _, moves, _ = self.open.pop(number)
        expected = {name: at[:4] for name, at in self.labels.items()}
        for move in moves:
            step, canary = move.get("canary", {}), (None, None, None)
            if step.get("event") in ("started", "changed"):
                canary = step["version"], round(step["percent"] * 100), int(step["guard"])
            expected[move["name"]] = move.get("to"), *canary
            self.served[move["name"]].add(move.get("to"))
            self.undone[move["name"]] -= {canary[0] or move.get("to")}
        assert {name: at[:4] for name, at in labels.items()} == expected
        self.met["approved"] += 1

    def unheld(self, who, action, labels):
        for name in NAMES:
            before, after = self.labels.get(name, NOTHING), labels.get(name, NOTHING)
            if before == after:
                continue
            assert who != "editor"
            if before[1]:
                assert after[0] == before[0]
                if after[1]:
                    assert (after[1], who != "on_call") == (before[1], True)
                    assert (after[2] <= before[2], after[3] >= before[3]) == (True, True)
                else:
                    self.undone[name].add(before[1])
                self.met["narrowed" if after[1] else "ended"] += 1
                continue
            assert (action in ("rollback", "revert"), after[1]) == (True, None)
            assert after[0] is None or after[0] in self.served[name] - self.undone[name]
            self.undone[name].add(before[0])
            self.met["undone"] += 1


def random_write(chance, client, folder, head):
    name, text = chance.choice(NAMES), chance.choice(TEXTS)
    label = chance.choice(["production", "production", "staging"])
    options = {"accept": ACCEPTED if chance.random() < 0.85 else []}
    prune = {"prune": chance.random() < 0.3}
    canary = {"percent": chance.choice([5, 20, 50]), "guard": chance.random() < 0.8}
    share = canary if chance.random() < 0.7 else {}
    origin = chance.choice(["staging", 1, 2, 3])
    writes = {
        "publish": lambda: client.publish(name, text, label=label, **options),
        "push": lambda: client.push(write(folder, {f"{name}.md": text}), **prune, **options),
        "promote": lambda: client.promote(f"{name}@{origin}", "production", **share, **options),
        "all": lambda: client.promote_all("staging", "production", **(share or prune), **options),
        "rollback": lambda: client.rollback(name, **options),
        "revert": lambda: client.revert(chance.randint(max(head - 8, 1), head), **prune, **options),
        "unlabel": lambda: client.unlabel(name, "production", **options),
        "archive": lambda: client.archive(name, **options),
    }
    [action] = chance.choices([*writes], [4, 2, 7, 2, 4, 6, 1, 1])
    return action, writes[action]()


@pytest.mark.slow
@pytest.mark.timeout(300)
@pytest.mark.parametrize("seed", SEEDS)
async def test_production_changes_only_by_an_approval_or_an_undoing(team, tmp_path, seed):
    chance, model, head = random.Random(seed), Model(), 1
    for step in range(STEPS):
        [who] = chance.choices(["editor", "lead", "second", "on_call"], [2, 3, 3, 1])
        client, number = getattr(team, who), None
        if model.open and chance.random() < 0.4:
            number = chance.choice([*model.open][-2:])
            action = "approve" if chance.random() < 0.9 else "reject"
            call = client.approve(number) if action == "approve" else client.reject(number, "No")
        else:
            action, call = random_write(chance, client, tmp_path / f"push-{step}", head)
        try:
            outcome = await call
        except wsserver.WsserverError as error:
            outcome = error
        assert not isinstance(outcome, wsserver.InternalError | wsserver.Unavailable)
        rows, [(head,)] = await run_sql(
            database_of(team.founder), [PRODUCTION], ["SELECT revision FROM wsserver_head"]
        )
        labels = {name: tuple(at) for name, *at in rows}
        if isinstance(outcome, wsserver.WsserverError) or action == "reject":
            assert labels == model.labels
        if isinstance(outcome, wsserver.ApprovalRequired):
            model.note(who, changes := outcome.proposal["changes"])
            moves = [move for move in changes if move["label"] == "production"]
            model.open[outcome.proposal["id"]] = who, moves, labels
        elif isinstance(outcome, wsserver.WsserverError):
            if action == "approve":
                reason = model.why_not(who, number)
                # The model follows neither lineage, nor files, nor the other labels.
                others = (" wrote ", "was rolled back", "was reverted", "@staging", "@latest")
                assert reason or any(each in outcome.message for each in (*others, "the label"))
                model.met[reason] += 1
                if "is stale" in outcome.message:
                    del model.open[number]
        elif action == "approve":
            model.approved(who, number, labels)
        elif action == "reject":
            del model.open[number]
        else:
            model.note(who, outcome["changes"])
            model.unheld(who, action, labels)
        model.labels = labels
    assert model.met.keys() >= {"approved", "undone", "stale", "no approver"}
