"""Adds `cost` to a report's metrics, where the price of its model is known."""

from collections.abc import Mapping

from wsserver.evaluation.providers.base import Usage
from wsserver.evaluation.providers.prices import price_of
from wsserver.prompt.means import Sum


def with_cost(metrics: Mapping[str, Sum], model: str | None) -> Mapping[str, Sum]:
    """In US dollars. An app's own `cost` is kept. It is too slow for the event loop."""
    match metrics:
        case {"input_tokens": [calls, inputs], "output_tokens": [outputs_calls, outputs]} if (
            calls == outputs_calls and min(inputs, outputs) >= 0 and "cost" not in metrics
        ):
            # That of the mean call, since a long call can have another price for each token.
            usage = Usage(round(inputs / calls), round(outputs / calls))
            if model and (price := price_of(model, "")) and (cost := price.of(usage, {})):
                return {**metrics, "cost": (calls, calls * cost)}
    return metrics
