"""One checker for each guarantee. Each yields the violations in a history, as sentences."""

from collections import defaultdict
from itertools import pairwise
from math import inf

from tests.faults.plan import DATABASE

CURRENT_SECONDS = 10
ROLLBACK_SECONDS = 20


class Timeline:
    """The store's states in the order of their commits. After a restore, one can recur."""

    def __init__(self, history):
        self.states = history.store
        self._places = defaultdict(list)
        for place, state in enumerate(self.states):
            self._places[_key(state)].append(place)
        self._parents = {b.stamp: a for a, b in pairwise(self.states) if not b.is_restore}
        self._restores = [place for place, state in enumerate(self.states) if state.is_restore]

    def places(self, span):
        """Where the store had been in this state, by the time that the replica was seen in it."""
        # A span's time is read just before its state, and a busy machine can pause in between.
        return [p for p in self._places[_key(span)] if self.states[p].at <= span.until + 5]

    def descends(self, later, earlier):
        state, ancestor = self.states[later], self.states[earlier]
        while state and state.revision > ancestor.revision:
            state = self._parents.get(state.stamp)
        return state is not None and state.stamp == ancestor.stamp

    def was_restored_between(self, earlier, later):
        return any(earlier < place <= later for place in self._restores)

    def seconds_behind(self, span):
        """At worst during the span, how long ago the store had left its state."""
        worst, places = 0.0, self.places(span)
        returns = [self.states[place].at for place in places[1:]]
        for place, returned in zip(places, [*returns, inf], strict=False):
            if returned >= span.since:
                worst = max(worst, min(span.until, returned) - self._left_at(place))
        return worst

    def _left_at(self, place):
        later = (self.states[each] for each in range(place + 1, len(self.states)))
        return next((each.at for each in later if each.is_restore or each.moves_production), inf)


def check_converges(history):
    # A revision that only says that a ramp waits is sent to no replica.
    last_move = max(
        at for at, state in enumerate(history.store) if state.moves_production or state.is_restore
    )
    final = {_key(state) for state in history.store[last_move:]}
    for life in history.survivors:
        if not (spans := history.lives.get(life)):
            yield f"{life} had not started when the run ended"
        elif not spans[-1].is_live or _key(spans[-1]) not in final:
            newest = history.store[-1].revision
            yield f"{_about(history, life, spans[-1])}, and ended so; the store is at {newest}"


def check_atomic_per_revision(history):
    timeline = Timeline(history)
    for life, span in _spans(history):
        if not timeline.places(span):
            yield f"{_about(history, life, span)}: the store never held {span.prompts} at it"


def check_never_goes_backwards_without_reset(history):
    """A replica may leave the line of history that it is on only because of a restore."""
    timeline = Timeline(history)
    for life, spans in history.lives.items():
        for before, after in pairwise(spans):
            steps = [(a, b) for a in timeline.places(before) for b in timeline.places(after)]
            if steps and not any(
                timeline.descends(b, a) or timeline.was_restored_between(a, b) for a, b in steps
            ):
                yield f"{_about(history, life, after)}, after revision {before.revision}"


def check_may_skip_states_in_between(history):
    """Skipping is allowed, so this shows that the faults were bad enough to cause it."""
    if not any(
        before.prompts and not before.is_live and after.revision > before.revision + 1
        for spans in history.lives.values()
        for before, after in pairwise(spans)
    ):
        yield "No replica skipped a state as it came back, so the faults were too mild"


def check_live_means_current(history):
    timeline = Timeline(history)
    for life, span in _spans(history):
        about = _about(history, life, span)
        if span.is_live == bool(span.stale_reason):
            yield f"{about}: is_live and stale_reason disagree"
        if span.is_live and not timeline.places(span):
            yield f"{about}, in a state that the store never had"
        elif span.is_live and (behind := timeline.seconds_behind(span)) > CURRENT_SECONDS:
            yield f"{about}, {behind:.1f} s after the store had left it"


def check_last_good_prompts_are_never_lost(history):
    """No write of a run removes a prompt, so no replica may ever lack one."""
    names = history.store[0].prompts.keys()
    for life, span in _spans(history):
        if lost := sorted(names - span.prompts.keys()):
            yield f"{_about(history, life, span)}, without {', '.join(lost)}"
    for start in history.failed_starts:
        if start.cache == "intact" or not start.is_unavailable:
            yield (
                f"At {start.at - history.began:.1f} s, {start.replica} (cache: {start.cache}) "
                f"did not start: {start.error}"
            )


def check_a_rollback_always_gets_through(history):
    committed = {
        (state.revision, name, int(held.partition(":")[0]))
        for state in history.store
        for name, held in state.prompts.items()
    }
    for rollback in history.rollbacks:
        about = f"At {rollback.since - history.began:.1f} s, a rollback through {rollback.node}"
        if (seconds := healthy_wait(history, rollback)) > ROLLBACK_SECONDS:
            yield f"{about} waited for {seconds:.1f} s while that node was healthy"
        if rollback.refusal:
            yield f"{about} was refused: {rollback.refusal}"
        if receipt := rollback.receipt:
            moves = {(receipt["revision"], m["name"], m["to"]) for m in receipt["changes"]}
            if not moves or not moves <= committed:
                yield f"{about} was acknowledged and not made: {receipt}"


def ramp_steps(history):
    """Each state in which a ramp has just widened or completed, after the state before it."""
    for before, state in pairwise(history.store):
        step = state.step or {}
        is_new = step.get("revision") == state.revision and not state.is_restore
        if is_new and step["author"] == "ramp" and step["event"] != "ended":
            yield before, state


def ramp_steps_under_faults(history):
    return sum(state.at < history.last_fault_at for _, state in ramp_steps(history))


def check_a_ramp_keeps_to_its_plan(history):
    if history.has_stuck_ramp:
        yield "A ramp did not finish after the faults"
    for before, state in ramp_steps(history):
        about = f"In revision {state.revision}, a ramp took a step"
        last, step = before.step or {}, state.step
        shares, hold, is_paused, *_ = last.get("plan") or [[], 0, False]
        if not shares or is_paused or last["event"] not in ("started", "changed"):
            yield f"{about}, though it was not running"
        elif state.at < last["stepped"] + hold:
            yield f"{about} before its hold had passed"
        elif (None if step["event"] == "completed" else step["share"]) != min(
            (share for share in shares if share > last["share"]), default=None
        ):
            yield f"{about} that was not its next"


def check_no_process_crashes(history):
    yield from history.crashes


CHECKERS = (
    check_converges,
    check_atomic_per_revision,
    check_never_goes_backwards_without_reset,
    check_may_skip_states_in_between,
    check_live_means_current,
    check_last_good_prompts_are_never_lost,
    check_a_rollback_always_gets_through,
    check_a_ramp_keeps_to_its_plan,
    check_no_process_crashes,
)


def violations(history):
    return {check.__name__: found for check in CHECKERS if (found := list(check(history)))}


def longest_live_while_behind(history):
    timeline = Timeline(history)
    return max((timeline.seconds_behind(s) for _, s in _spans(history) if s.is_live), default=0)


def healthy_wait(history, rollback):
    """The longest part of its wait with no fault of its own node or of the database."""
    longest, healthy_since = 0.0, rollback.since
    outages = [
        (outage.since, outage.until)
        for outage in history.outages
        if outage.until > rollback.since
        and outage.since < rollback.until
        and outage.target in (rollback.node, DATABASE)
    ]
    for since, until in [*sorted(outages), (rollback.until, inf)]:
        longest = max(longest, since - healthy_since)
        healthy_since = max(healthy_since, until)
    return longest


def began_on_an_empty_store(history, life, span):
    """With no earlier state to compare, a node on an empty database is the same as a new store."""
    # A forked child inherits what its parent held.
    parent = life.partition(" fork ")[0]
    return (
        (span.revision, span.prompts) == (0, {})
        and "intact" not in life
        and not any(
            earlier.prompts and earlier.since < span.since
            for each in {life, parent}
            for earlier in history.lives.get(each, ())
        )
        and (
            not span.is_live
            or any(
                outage.kind == "empty database"
                and outage.since <= span.until <= outage.until + CURRENT_SECONDS
                for outage in history.outages
            )
        )
    )


def _spans(history):
    for life, spans in history.lives.items():
        yield from ((life, s) for s in spans if not began_on_an_empty_store(history, life, s))


def _key(state):
    return state.revision, frozenset(state.prompts.items())


def _about(history, life, span):
    liveness = "live" if span.is_live else f"not live ({span.stale_reason})"
    return (
        f"At {span.until - history.began:.1f} s, {life} was {liveness} at revision {span.revision}"
    )
