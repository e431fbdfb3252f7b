"""The moves that each write asks for, and their effect. It shares no code with the server."""

from dataclasses import dataclass, field

import wsserver
from tests.writes.state import LABELS, NAMES, Canary, Label, Move, Stop, Version


@dataclass
class Plan:
    moves: list = field(default_factory=list)
    # Pairs of a code and a name, for what stands in the way of making any move.
    obstacles: set = field(default_factory=set)
    # The same, where a refusal and doing nothing are both right.
    possible_obstacles: set = field(default_factory=set)
    # The error of a write that makes no sense, and so has no findings.
    error: type | None = None
    # A prompt with no label that it archives, or brings back.
    archives: str | None = None
    restores: str | None = None

    @property
    def makes_revision(self):
        return bool(self.moves or self.archives or self.restores)


class Model:
    def __init__(self):
        self.versions = {name: [] for name in NAMES}
        self.labels = {(name, label): Label(name, label) for name in NAMES for label in LABELS}
        self.archived = set(NAMES)
        # By label: the tones that an undoing took from any of its prompts.
        self.undone_tones = {label: set() for label in LABELS}
        # And those that a prompt has kept through a move since then.
        self.kept_tones = {label: set() for label in LABELS}
        # The plan of each revision.
        self.log = []
        self.is_gated = False

    def under(self, label):
        return [self.labels[name, label] for name in NAMES]

    def had_by_git(self, name):
        pushed = [version for version in self.versions[name] if not version.is_edit]
        had = {each for version in pushed for each in (version, *version.follows)}
        moves = [move for label in LABELS for move in self.labels[name, label].moves]
        moves = [move for move in moves if move.is_edit_back or move.write.action == "push"]
        last = {move.ships: move for move in sorted(moves, key=lambda move: move.revision)}
        # An edit that is taken back before any folder has had it is no change.
        return had - {
            version
            for version, move in last.items()
            if move.is_edit_back
            and any(version.number < each.number <= move.before.version.number for each in had)
        }

    def plan(self, write):
        plan = Plan()
        try:
            getattr(self, f"_{write.action}")(write, plan)
        except wsserver.WsserverError as error:
            return Plan(error=type(error))
        return plan

    def apply(self, write, plan):
        for name, text in write.texts.items() if write.action == "push" else ():
            self._version(name, text).is_edit = False
        if write.action == "archive":
            self.archived.add(write.name)
        self.archived.discard(plan.restores)
        if plan.makes_revision:
            self.log.append(plan)
        for move in plan.moves:
            move.revision, move.write = len(self.log), write
            self._make(move)
        # After all the moves, since one write can take a tone from one prompt and give it another.
        for move in plan.moves:
            if move.is_undoing:
                self._note_undone(move)

    def _make(self, move):
        at, version = move.at, move.ships
        at.undone.discard(None)
        if version:
            self.archived.discard(at.name)
            if version not in self.versions[at.name]:
                self.versions[at.name].append(version)
                version.author = move.write.author
            at.undone -= {version, *version.text}
            at.dropped.discard(version.text.tone)
            if not at.held or at.held.text.tone != version.text.tone:
                self.undone_tones[at.label].discard(version.text.tone)
        at.stop, at.canary = move.after, None
        if at.held:
            self.kept_tones[at.label].add(at.held.text.tone)
        if move.kind in ("start", "widen", "narrow"):
            at.canary = move.canary
            at.canary.percent, at.canary.ramp, at.canary.is_ramping = move.settings
            at.canary.candidates[at.name] = version
        at.moves.append(move)

    def _note_undone(self, move):
        at, taken = move.at, move.candidate or move.before.version
        at.undone.add(taken)
        if taken is None:
            return
        source, tone = at.held.text if at.held else (None, None)
        if taken.text.source != source:
            at.undone.add(taken.text.source)
        if taken.text.tone and tone is None:
            at.dropped.add(taken.text.tone)
        elif taken.text.tone not in (None, tone):
            at.undone.add(taken.text.tone)
            self.undone_tones[at.label].add(taken.text.tone)
            self.kept_tones[at.label].discard(taken.text.tone)

    def _version(self, name, text, *, is_edit=False, base=None, replaces=None):
        """A text that has been seen keeps its number."""
        for version in self.versions[name]:
            if version.text == text:
                return version
        version = Version(name, len(self.versions[name]) + 1, text, is_edit)
        if base:
            version.builds_on = {base, *base.builds_on}
        parent = base or replaces
        if parent:
            version.follows = {parent, *parent.follows}
        return version

    def _set(self, at, version, plan):
        if version is not at.held:
            plan.moves.append(Move(at, Stop(version, at.stop)))

    def _push(self, write, plan):
        for at in self.under(write.label):
            text, base = write.texts.get(at.name), at.held
            if at.held and at.held not in (had := self.had_by_git(at.name)):
                earlier = {each for each in had if each.number < at.held.root.number}
                base = max(
                    at.held.follows & had or earlier, key=lambda each: each.number, default=None
                )
                if (base and base.text) == text:
                    continue  # only the server has changed it
            if text:
                self._set(at, self._version(at.name, text, replaces=base), plan)
            elif write.prune:
                self._set(at, None, plan)

    def _publish(self, write, plan):
        [(name, text)] = write.texts.items()
        if name not in NAMES:
            plan.obstacles.add(("invalid-path", ""))
            return
        at = self.labels[name, write.label]
        # A text with no base is written for whatever the label holds.
        base = self.versions[name][write.origin - 1] if write.origin else at.held
        version = self._version(name, text, is_edit=True, base=base)
        if version not in self.versions[name]:
            version.has_base = bool(write.origin)
        self._set(at, version, plan)

    def _promote(self, write, plan):
        if write.origin in LABELS:
            version = self.labels[write.name, write.origin].held
        else:
            version = dict(enumerate(self.versions[write.name], 1)).get(write.origin)
        if version is None:
            raise wsserver.NotFound("")
        self._give(write, {write.name: version}, plan)

    def _promote_all(self, write, plan):
        targets = {at.name: at.held for at in self.under(write.origin) if at.held or write.prune}
        if not any(targets.values()):
            raise wsserver.NotFound("")
        self._give(write, targets, plan)

    def _give(self, write, targets, plan):
        """Promoting a canary's candidate is a step of all that canary's prompts."""
        labels = self.under(write.label)
        stepped = {at.canary for at in labels if at.canary and at.candidate is targets.get(at.name)}
        members = [at for at in labels if at.canary in stepped]
        others = [at for at in labels if at.name in targets and at not in members]
        for at in members:
            if targets.get(at.name, at.candidate) is not at.candidate:
                plan.obstacles.add(("canary", at.name))
        if write.percent is None:
            for at in members:
                after = Stop(at.candidate, at.stop)
                plan.moves.append(Move(at, after, "complete", at.canary, at.candidate))
            for at in others:
                self._set(at, targets[at.name], plan)
            return
        if len(stepped) > 1:
            raise wsserver.Conflict("")
        if not (members or any(at.held for at in others)):
            raise wsserver.InvalidArguments("")
        canary = next(iter(stepped), Canary(write.percent))
        before = canary.percent, canary.ramp, canary.is_ramping
        if not write.ramps:
            after = (
                write.percent,
                canary.ramp,
                canary.is_ramping and write.percent >= canary.percent,
            )
        elif write.percent == canary.ramp:
            after = canary.percent, canary.ramp, True
        else:
            after = max(write.percent, canary.percent), write.percent, True
        for at in others:
            if at.canary:
                self._set(at, targets[at.name], plan)
            elif at.held not in (None, targets[at.name]):
                plan.moves.append(
                    Move(at, at.stop, "start", canary, targets[at.name], settings=after)
                )
        if after != before or any(move.kind == "start" for move in plan.moves):
            kind = "widen" if write.ramps or write.percent > canary.percent else "narrow"
            self._change(canary, kind, after, plan)

    def _change(self, canary, kind, settings, plan):
        for at in self.labels.values():
            if at.canary is canary:
                plan.moves.append(Move(at, at.stop, kind, canary, at.candidate, settings=settings))

    def _pause(self, write, plan):
        canary = self.labels[write.name, write.label].canary
        if not canary.ramp:
            raise wsserver.InvalidArguments("")
        if canary.is_ramping:
            self._change(canary, "narrow", (canary.percent, canary.ramp, False), plan)

    def _end(self, canary, plan):
        for at in self.labels.values():
            if at.canary is canary:
                plan.moves.append(Move(at, at.stop, "end", canary, at.candidate))

    def _guard(self, write, plan):
        self._end(self.labels[write.name, write.label].canary, plan)

    def _rollback(self, write, plan):
        at = self.labels[write.name, write.label]
        if not at.moves:
            raise wsserver.NotFound("")
        if at.canary:
            self._end(at.canary, plan)
            return
        earlier = [stop for stop in at.stop.trail() if stop.version not in (None, at.held)]
        if not earlier:
            raise wsserver.InvalidArguments("")
        plan.moves.append(Move(at, earlier[0], "undo", undoes=at.moves[-1]))

    def _revert(self, write, plan):
        if write.target is None:
            changes = [m for at in self.under(write.label) for m in at.moves if not m.is_undoing]
            if not changes:
                raise wsserver.NotFound("")
        number = write.target or max(move.revision for move in changes)
        if number > len(self.log):
            raise wsserver.NotFound("")
        reverted = self.log[number - 1]
        moves = reverted.moves
        if write.target is None:
            on_label = [move for move in moves if move.at.label == write.label]
            if all(move.at.held is move.before.version for move in on_label):
                moves, reverted = on_label, None
        plan.restores = (
            reverted.archives if reverted and reverted.archives in self.archived else None
        )
        if any(move.kind == "end" for move in moves):
            raise wsserver.InvalidArguments("")
        for canary in {move.canary for move in moves if move.canary}:
            self._end(canary, plan)
        for move in moves:
            if not (move.canary and move.canary is move.at.canary):
                self._reverse(move, write.prune, plan)

    def _reverse(self, move, prune, plan):
        at, trail = move.at, move.after.trail()
        is_gone = move.after not in at.stop.trail() and not move.is_undoing
        is_back = at.held is move.before.version or (is_gone and at.stop in trail)
        is_kept = move.before.version is None and not prune
        if at.canary and at.candidate is move.ships:
            plan.obstacles.add(("canary", at.name))
        elif is_back or is_kept:
            return
        elif at.stop is move.after:
            kind = "redo" if move.is_undoing else "undo"
            plan.moves.append(Move(at, move.before, kind, undoes=move))
        else:
            (plan.possible_obstacles if is_gone else plan.obstacles).add(("conflict", at.name))

    def _unlabel(self, write, plan):
        at = self.labels[write.name, write.label]
        if not at.moves:
            raise wsserver.NotFound("")
        self._set(at, None, plan)

    def _archive(self, write, plan):
        if not self.versions[write.name]:
            raise wsserver.NotFound("")
        for label in LABELS:
            self._set(self.labels[write.name, label], None, plan)
        if not plan.moves and write.name not in self.archived:
            plan.archives = write.name
