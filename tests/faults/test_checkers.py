"""Each checker passes a good history, and fails one that breaks its guarantee."""

from itertools import islice

import pytest

from tests.faults import checkers, plan
from tests.faults.history import FailedStart, History, Outage, Rollback, Span, StoreState

# The revision and the version of each state. The fourth is a restore of the first.
STATES = {0: (1, 1), 10: (2, 2), 20: (3, 3), 50: (1, 1), 60: (2, 4)}
RECEIPT = {"revision": 2, "changes": [{"name": "a", "to": 2}]}


def prompts(version):
    return {"a": f"{version}:a", "b": f"{version}:b"}


def span(since, until, written_at, reason=None):
    revision, version = STATES[written_at]
    return Span(since, until, revision, prompts(version), reason is None, reason)


@pytest.fixture
def history():
    return History(
        store=[
            StoreState(at, revision, f"stamp {version}", prompts(version), is_restore=at == 50)
            for at, (revision, version) in STATES.items()
        ],
        lives={
            "r": [
                span(1, 19, 0),
                span(19, 30, 0, "cut off"),
                span(30, 55, 20),
                span(55, 61, 50),
                span(61, 99, 60),
            ],
            "new": [Span(71, 75, 0, {}), span(75, 99, 60)],
        },
        survivors=["r", "new"],
        failed_starts=[FailedStart("new", 65, "damaged", True, "nothing is listening")],
        rollbacks=[Rollback("node-0", 0, 19, RECEIPT), Rollback("node-1", 60, 90, RECEIPT)],
        outages=[Outage("node-1", "empty database", 70, 75)],
    )


def broken(history):
    return {name.removeprefix("check_") for name in checkers.violations(history)}


def test_a_good_history_passes(history):
    assert checkers.violations(history) == {}
    assert checkers.longest_live_while_behind(history) == 9
    assert [checkers.healthy_wait(history, each) for each in history.rollbacks] == [19, 15]


@pytest.mark.parametrize("spans", [[], [span(61, 62, 50)], [span(61, 99, 60, "cut off")]])
def test_a_replica_that_ends_absent_behind_or_not_live(history, spans):
    history.lives["new"] = spans
    assert broken(history) == {"converges"}


def test_a_write_to_another_label_leaves_no_replica_behind(history):
    history.store.append(StoreState(61, 3, "staged", prompts(4), moves_production=False))
    timeline = checkers.Timeline(history)
    assert timeline.seconds_behind(span(61, 99, 60)) == 0
    # Such as a canary's step that changes the side of none of the keys that are checked.
    history.store.append(StoreState(80, 4, "stepped", prompts(4)))
    assert timeline.seconds_behind(span(61, 99, 60)) == 19


def test_half_of_a_revision(history):
    history.lives["x"] = [Span(11, 12, 2, {"a": "2:a", "b": "1:b"}, False, "cut off")]
    assert broken(history) == {"atomic_per_revision"}


@pytest.mark.parametrize(
    "spans", [[span(21, 22, 20), span(22, 23, 10)], [span(61, 62, 60), span(62, 63, 20, "old")]]
)
def test_a_step_back_or_onto_a_history_that_a_restore_undid(history, spans):
    history.lives["x"] = spans
    assert broken(history) == {"never_goes_backwards_without_reset"}


def test_faults_too_mild_to_make_a_replica_skip(history):
    history.lives["r"] = [span(61, 99, 60)]
    assert broken(history) == {"may_skip_states_in_between"}


@pytest.mark.parametrize(
    "bad",
    [
        span(1, 20.1, 0),
        # A restore that brings its state back does not excuse the time before.
        span(1, 55, 0),
        # Its revision is the highest, but a restore has undone it.
        span(30, 61, 20),
        Span(1, 2, 1, prompts(1), is_live=False),
        Span(1, 2, 1, prompts(1), is_live=True, stale_reason="cut off"),
    ],
)
def test_live_while_behind_or_not_live_with_no_reason(history, bad):
    history.lives["x"] = [bad]
    assert broken(history) == {"live_means_current"}


@pytest.mark.parametrize(
    ("life", "spans"),
    [
        ("x", [span(61, 70, 60), Span(71, 72, 0, {})]),
        ("x (cache: intact)", [Span(71, 72, 0, {})]),
        ("r fork 1", [Span(71, 72, 0, {})]),
        ("x", [Span(30, 31, 0, {})]),
    ],
)
def test_an_emptied_replica(history, life, spans):
    history.lives[life] = spans
    assert "last_good_prompts_are_never_lost" in broken(history)


@pytest.mark.parametrize(("cache", "is_unavailable"), [("intact", True), ("damaged", False)])
def test_a_start_that_a_cache_should_have_allowed_or_has_prevented(history, cache, is_unavailable):
    history.failed_starts.append(FailedStart("x", 1, cache, is_unavailable, "an error"))
    assert broken(history) == {"last_good_prompts_are_never_lost"}


@pytest.mark.parametrize(
    "rollback",
    [
        # The other node's outage is no excuse.
        Rollback("node-0", 60, 81, RECEIPT),
        Rollback("node-1", 60, 96),
        Rollback("node-0", 1, 2, refusal="Unknown prompt: a"),
        Rollback("node-0", 1, 2, RECEIPT | {"revision": 3}),
    ],
)
def test_a_rollback_that_is_slow_refused_or_not_made(history, rollback):
    history.rollbacks.append(rollback)
    assert broken(history) == {"a_rollback_always_gets_through"}


def test_a_crash(history):
    history.crashes.append("node-0 ended with 1")
    assert broken(history) == {"no_process_crashes"}


def test_a_plan_depends_on_its_seed_alone():
    one, same, other = ([*islice(plan.episodes(seed), 2)] for seed in (1, 1, 2))
    assert one == same != other


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        ({}, {}, None),
        ({"share": 5000}, {"event": "completed"}, None),
        ({"plan": [[500, 5000], 5, True]}, {}, "not running"),
        ({"event": "ended"}, {}, "not running"),
        ({"stepped": 6}, {}, "before its hold"),
        ({}, {"event": "completed"}, "not its next"),
    ],
)
def test_a_ramp_that_leaves_its_plan_is_found(history, before, after, words):
    step = {"author": "ramp", "event": "changed", "plan": [[500, 5000], 5, False], "stepped": 0}
    history.store[0].step = step | {"revision": 1, "share": 500} | before
    history.store[1].step = step | {"revision": 2, "share": 5000} | after
    found = [*checkers.check_a_ramp_keeps_to_its_plan(history)]
    assert [words in each for each in found] == [True] * bool(words)
