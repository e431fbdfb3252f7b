"""One random history, on a real store and in the model, compared after each write."""

import random
from collections import Counter

import wsserver
from tests.writes import rules
from tests.writes.choices import AUTHORS, Choices
from tests.writes.model import Model
from tests.writes.state import LABELS, NAMES, STAGING

# What is broken if the server misses a finding.
PROMISES = {
    "undone": "a label never serves what was undone",
    "untested": "under the gate, a label never serves what is untested",
    "discards": "no edit or hotfix vanishes",
    "further-back": "two rollbacks go back one step",
    "breaking": "no caller is broken",
    "canary": "only its own steps disturb a canary",
    "conflict": "a write does not replace what its author has not seen",
    "damaged": "a label never moves to a damaged version",
    "forbidden": "a token moves only what its scope allows",
    "invalid-path": "a folder can hold every prompt",
}


def findings_in(reply):
    return (reply if isinstance(reply, dict) else reply.data or {}).get("findings", [])


def ends(move):
    """As a receipt and the history give them."""
    versions = move.candidate if move.kind == "end" else move.before.version, move.after.version
    return move.at.name, move.at.label, *(each and each.number for each in versions)


def ends_in(changes):
    found = [(each["name"], each["label"], each.get("from"), each.get("to")) for each in changes]
    return Counter(each for each in found if each[1] != "latest")


class Run:
    def __init__(self, deployment, seed):
        self.deployment, self.seed, self.model = deployment, seed, Model()
        self.choices = Choices(random.Random(seed), self.model)
        self.story = []
        # How often each kind of write was made, and each code found.
        self.met = Counter()

    async def play(self, steps):
        odds = self.choices.odds
        try:
            await self.restart()
            for _ in range(steps):
                await self.attempt(self.choices.write())
                if self.model.is_gated and odds(0.4):
                    await self.run_cases(STAGING)
                if odds(0.02):
                    await self.restart()
                    await self.check_served()
                    self.met["restart"] += 1
        except Exception as error:
            error.add_note("\n".join([f"With seed {self.seed}:", *self.story]))
            raise

    async def restart(self):
        self.model.is_gated = self.choices.odds(0.5)
        self.story.append(f"start, with the gate {'on' if self.model.is_gated else 'off'}")
        await self.deployment.restart(is_gated=self.model.is_gated)

    async def run_cases(self, label):
        held = [at.held for at in self.model.under(label) if at.held and at.held.text.source.cases]
        if held:
            self.story.append(f"test {label}")
            await self.deployment.reader.test(label)
        for version in held:
            version.has_passed = version.text.source.cases == "pass"

    async def attempt(self, write):
        plan, odds = self.model.plan(write), self.choices.odds
        self.story.append(f"{write}: {plan.moves}")
        tables, shown = await self.deployment.tables(), None
        async with self.deployment.damaging(write.damaged):
            if write.action != "guard" and write.author != rules.INTERN and odds(0.3):
                shown = await self.deployment.send(write, dry_run=True)
                assert await self.deployment.tables() == tables, "a dry run changes nothing"
                self.met["dry run"] += 1
            reply = await self.send(write)
        if shown is not None:
            said = [(type(each), findings_in(each)) for each in (shown, reply)]
            assert said[0] == said[1], "a dry run has the findings of the write"
            if isinstance(shown, dict):
                assert ends_in(shown["changes"]) == ends_in(reply["changes"])
        codes = self.check_findings(write, plan, reply)
        if not isinstance(reply, dict):
            self.story.append(f"    refused: {reply}")
            assert await self.deployment.tables() == tables, "a refused write changes nothing"
            if not (codes and codes <= rules.ACCEPTABLE and odds(0.4)):
                return
            if len(codes) > 1:
                reply = await self.deployment.send(write, accept=sorted(codes)[1:])
                assert not isinstance(reply, dict), "each code has to be accepted"
            reply = await self.send(write, accept=sorted(codes))
            assert isinstance(reply, dict), f"accepting the findings is enough: {reply}"
            self.met.update(f"accepted {code}" for code in codes)
        await self.note_made(write, plan, reply, codes)
        if write.action == "revert" and write.target is None:
            await self.check_second_revert(write, plan)

    async def send(self, write, **options):
        """Now and then the reply is lost, and the client has to find out what happened."""
        if write.action == "guard" or not self.choices.odds(0.025):
            return await self.deployment.send(write, **options)
        proxy = self.deployment.proxies[write.author]
        proxy.cuts_at = lambda data: b'"changes"' in data
        reply = await self.deployment.send(write, **options)
        if proxy.cuts_at is None:
            self.story.append("    its reply was lost")
            self.met["lost reply"] += isinstance(reply, dict) and bool(reply["changes"])
        proxy.cuts_at = None
        return reply

    def check_findings(self, write, plan, reply):
        if plan.error:
            is_unread = write.author == rules.INTERN and isinstance(reply, wsserver.Forbidden)
            assert is_unread or isinstance(reply, plan.error), reply
            return set()
        found = {(each["code"], each["name"]) for each in findings_in(reply)}
        required, allowed = rules.expected(self.model, write, plan)
        for code, name in sorted(required - found):
            raise AssertionError(f"{PROMISES[code]}: no {code} for '{name}' in {reply!r}")
        is_undoing = any(rules.is_first_undoing(move) for move in plan.moves)
        promise = f"{'a first undoing' if is_undoing else 'an ordinary write'} goes through"
        assert found <= allowed, f"{promise}: {sorted(found - allowed)} in {reply!r}"
        assert isinstance(reply, dict) != bool(found), f"findings alone refuse a write: {reply!r}"
        codes = {code for code, _ in found}
        self.met.update(codes)
        return codes

    async def note_made(self, write, plan, receipt, accepted):
        head = len(self.model.log)
        self.model.apply(write, plan)
        self.story.append(f"    revision {len(self.model.log)}")
        entries = (await self.deployment.reader.history(since=head))["changes"]
        revisions = {entry["revision"] for entry in entries}
        assert revisions == ({head + 1} if plan.makes_revision else set()), "it is made once"
        assert receipt["revision"] == len(self.model.log)
        assert ends_in(entries) == Counter(map(ends, plan.moves)), "it makes the model's moves"
        assert ends_in(receipt["changes"]) == ends_in(entries), "its receipt says what it did"
        for entry in entries:
            is_withdrawal = write.action == "guard" and "ramp" in entry["canary"]
            assert entry["author"] == ("ramp" if is_withdrawal else write.author)
            assert set(entry.get("accepted", ())) == accepted, "the history has what was accepted"
        await self.check_served()
        self.met.update({kind_of(write, move) for move in plan.moves})

    async def check_second_revert(self, write, first):
        again = write._replace(author=self.choices.chance.choice(AUTHORS))
        receipt = await self.deployment.send(again)
        assert isinstance(receipt, dict), f"a second revert does nothing: {receipt}"
        assert (receipt["revision"], receipt["changes"]) == (len(self.model.log), [])
        self.met["second revert"] += bool(first.moves)

    async def check_served(self):
        """By label, as `latest`, by number, and to a canary's keys."""
        wanted = {}
        for name in NAMES:
            versions = [] if name in self.model.archived else self.model.versions[name]
            by_number = dict(enumerate(versions, 1))
            wanted |= {f"{name}@{label}": self.model.labels[name, label].held for label in LABELS}
            wanted[f"{name}@latest"] = by_number.get(len(versions))
            number = self.choices.chance.randint(1, len(versions) + 1)
            wanted[f"{name}@{number}"] = by_number.get(number)
        await self.check_renders(wanted)
        running = {(at.name, at.label): at for at in self.model.labels.values() if at.canary}
        candidates = self.deployment.node.catalog.snapshot.candidates
        assert {(name, label) for label in candidates for name in candidates[label]} == {*running}
        for (name, label), at in running.items():
            split = self.deployment.split(name, label)
            assert split.share == at.canary.percent * 100
            assert (bool(split.plan.shares) and not split.plan.is_paused) == at.canary.is_ramping
            key = self.deployment.key_for_candidate(name, label)
            await self.check_renders({f"{name}@{label}": at.candidate}, key)

    async def check_renders(self, wanted, key=None):
        calls = [
            (reference, {"who": "you"} if version and version.text.source.has_argument else {})
            for reference, version in wanted.items()
        ]
        results = await self.deployment.reader.batch(calls, key=key)
        for (reference, version), got in zip(wanted.items(), results, strict=True):
            if version is None:
                assert isinstance(got, wsserver.NotFound), reference
            else:
                assert isinstance(got, wsserver.Result), reference
                assert (got.version, got.text) == (version.number, version.text.rendered), reference


def kind_of(write, move):
    if move.canary and (write.ramps or write.action == "pause"):
        return f"ramp {'pause' if write.action == 'pause' else move.kind}"
    if move.canary:
        return f"canary {move.kind}" + f" by {write.action}" * (move.kind == "end")
    if write.action == "publish":
        return f"publish with {'a' if write.origin else 'no'} base"
    if write.action == "promote":
        return f"promote by {'label' if write.origin in LABELS else 'number'}"
    if move.kind == "redo":
        return "revert of an undoing"
    if write.action == "revert":
        return f"revert with {'a' if write.target else 'no'} revision"
    return write.action + " with prune" * (write.prune and move.ships is None)
