"""What a promotion asks of a canary, and the plan that follows from it. No I/O."""

from typing import NamedTuple

from wsserver.errors import InvalidArguments
from wsserver.prompt.canary import WHOLE, Plan, Split

HOLD_SECONDS = 600


class Portion(NamedTuple):
    """Which of a label's keys a promotion is for. What is None stays as the canary has it."""

    # With a ramp, it is the first of that.
    share: int | None = WHOLE
    is_guarded: bool = True
    ramp: tuple[int, ...] | None = None
    hold_seconds: int | None = None
    limits: tuple[str, ...] | None = None
    # The SHA-256 of each chosen key.
    keys: frozenset[str] | None = None


def split_after(running: Split | None, portion: Portion, salt: str, revision: int) -> Split:
    """Without its chosen keys. `salt` is for a new canary. Raises InvalidArguments."""
    if running is None and portion.share is None and not portion.keys:
        raise InvalidArguments(
            "No canary of this version is running, so there is none to change. "
            "To start one, give --percent, --ramp or --keys"
        )
    share, is_guarded = _share_after(running, portion), portion.is_guarded
    if running and portion.share is None:
        is_guarded &= running.is_guarded
    plan = _plan_after(running.plan if running else Plan(), portion)
    # Or the ramp would undo a narrowing, or widen with no guard.
    if running and plan.shares and (share < running.share or not is_guarded):
        plan = plan._replace(is_paused=True)
    return Split(running.salt if running else salt, share, revision, is_guarded, plan)


def _share_after(running: Split | None, portion: Portion) -> int:
    """A ramp takes the candidate from no key that has it."""
    present = running.share if running else 0
    if portion.share is None or (running and present and running.plan.shares == portion.ramp):
        return present
    return max(present, portion.share) if portion.ramp else portion.share


def _plan_after(plan: Plan, portion: Portion) -> Plan:
    if portion.limits is not None:
        plan = plan._replace(limits=portion.limits)
    if portion.ramp:
        hold = plan.hold_seconds if plan.shares else HOLD_SECONDS
        plan = plan._replace(shares=portion.ramp, hold_seconds=hold, is_paused=False)
    if portion.hold_seconds is None:
        return plan
    if not plan.shares:
        raise InvalidArguments("--hold is the time at each step, so it needs a --ramp")
    return plan._replace(hold_seconds=portion.hold_seconds)


def next_share(split: Split) -> int:
    return next((share for share in split.plan.shares if share > split.share), WHOLE)
