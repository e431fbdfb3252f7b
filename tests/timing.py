"""Time in the tests, scaled in one place. On a slow machine, set TIME_SCALE=3 or so."""

import asyncio
import functools
import os

SCALE = float(os.environ.get("TIME_SCALE", 1))
# For a period that must not come round while the test lasts.
NEVER = 3600

# How often the product polls, reports or tries again. In the tests' own process, each is a tenth
# of its real length. Timeouts are not here, since a busy machine would then set them off.
PERIODS = [
    "wsserver.access.live.POLL_SECONDS",
    "wsserver.canary.guard.CHECK_SECONDS",
    "wsserver.canary.guard.FAST_CHECK_SECONDS",
    "wsserver.client.reporting.REPORT_SECONDS",
    "wsserver.fleet.fleet.FAST_UPDATE_SECONDS",
    "wsserver.fleet.fleet.GIVE_UP_SECONDS",
    "wsserver.fleet.fleet.UPDATE_SECONDS",
    "wsserver.protocol.ramps.CHECK_SECONDS",
    "wsserver.protocol.ramps.RETRY_SECONDS",
    "wsserver.sources.store.follower.POLL_SECONDS",
    "wsserver.tasks.RESTART_SECONDS",
    "wsserver.webhooks.sender.POLL_SECONDS",
]
PERIOD_FACTOR = 0.1


def seconds(amount):
    """A short time that a test sets or allows."""
    return amount * SCALE


# For any one wait, and for a whole test that has no `timeout` mark.
DEADLINE = seconds(60)


def with_deadline(test, deadline):
    """A test that waits in vain then fails at the line where it was waiting."""

    @functools.wraps(test)
    async def bounded(*arguments, **fixtures):
        async with asyncio.timeout(deadline):
            await test(*arguments, **fixtures)

    return bounded
