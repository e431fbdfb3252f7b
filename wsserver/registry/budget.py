"""What is left of the rendering limits for one incoming message."""

from wsserver.limits import Limits, exceeded

# A loop's turn is one step. So that no loop can hide real work inside its turns, so is each
# of these amounts of template, and of text that a filter or a comparison goes through.
NODES_PER_STEP = 16
BYTES_PER_STEP = 256


class Budget:
    __slots__ = ("bytes", "limits", "steps")

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.bytes = limits.max_render_bytes
        self.steps = limits.max_loop_steps

    def spend_bytes(self, count: int) -> None:
        """Call this before building the text. A refusal spends nothing, as nothing was built."""
        if count > self.bytes:
            raise exceeded(self.limits, "max_render_bytes", "The result is too large")
        self.bytes -= count

    def spend_steps(self, count: int) -> None:
        if count > self.steps:
            raise exceeded(self.limits, "max_loop_steps", "Rendering takes too many loop steps")
        self.steps -= count

    def scan(self, size: int) -> None:
        if size >= BYTES_PER_STEP:
            self.spend_steps(size // BYTES_PER_STEP)
