"""What a promotion asks of a canary, and the plan that follows from it. No I/O."""

from typing import NamedTuple

from wsserver.prompt.canary import WHOLE, Plan, Split

HOLD_SECONDS = 600


class Portion(NamedTuple):
    """Which of a label's keys a promotion is for. What is None stays as the canary has it."""

    # With a ramp, it is the first of that.
    share: int = WHOLE
    is_guarded: bool = True
    ramp: tuple[int, ...] | None = None
    hold_seconds: int | None = None
    limits: tuple[str, ...] | None = None
    # The SHA-256 of each chosen key.
    keys: frozenset[str] | None = None

    def keeps_share_of(self, running: Split) -> bool:
        """Chosen keys alone do not disturb a ramp."""
        return bool(running.plan.shares and self.keys and not self.share)


def share_after(running: Split | None, portion: Portion) -> int:
    """A ramp takes the candidate from no key that has it."""
    if running and portion.keeps_share_of(running):
        return running.share
    if running is None or not portion.ramp:
        return portion.share
    if running.share and running.plan.shares == portion.ramp:
        return running.share
    return max(running.share, portion.share)


def plan_after(running: Split | None, portion: Portion) -> Plan:
    """Without its chosen keys."""
    plan = running.plan if running else Plan()
    if portion.limits is not None:
        plan = plan._replace(limits=portion.limits)
    if portion.ramp:
        usual = plan.hold_seconds if plan.shares else HOLD_SECONDS
        hold = usual if portion.hold_seconds is None else portion.hold_seconds
        return plan._replace(shares=portion.ramp, hold_seconds=hold, is_paused=False)
    if running and plan.shares:
        goes_on = portion.share > running.share or portion.keeps_share_of(running)
        if not (goes_on and portion.is_guarded):
            return plan._replace(is_paused=True)
    return plan


def next_share(split: Split) -> int:
    return next((share for share in split.plan.shares if share > split.share), WHOLE)
