"""What a call cost, from the table that comes with genai-prices. Nothing is fetched."""

import re
from dataclasses import asdict
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from wsserver.evaluation.providers.base import Usage
from wsserver.results import Json

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, Provider

# Only their makers can run these, so a gateway at an unknown address is passing calls on to them.
# A model that anyone can run has no price but its host's.
_MAKERS = {
    "openai": r"gpt-(?!oss)|chatgpt-|o\d",
    "anthropic": "claude-",
    "google": "gemini-",
    "x-ai": "grok-",
}
# The keys of a request that can change its price.
_TERMS = ("service_tier", "speed")
_RELEASE = re.compile(r"[-@](latest|\d{8}|\d{4}-\d\d-\d\d)$")


class Price:
    def __init__(self, host: "Provider", model: "ModelInfo") -> None:
        self._host, self._model = host, model

    def of(self, usage: Usage, request: Json) -> float | None:
        """In US dollars."""
        import genai_prices

        if usage.input_tokens is None or usage.output_tokens is None:
            return None
        counts = {name: count for name, count in asdict(usage).items() if count is not None}
        terms = {key: request[key] for key in _TERMS if isinstance(request.get(key), str)}
        try:
            used = genai_prices.Usage(**counts)
            price = self._model.calc_price(used, self._host, price_context=terms)
        except ValueError:
            # The counts contradict each other.
            return None
        # The table also has entries with no prices.
        return float(price.total_price) or None


# Bounded, since any client can name any model.
@lru_cache(256)
def price_of(name: str, url: str) -> Price | None:
    """The first call loads the table, which is too slow for the event loop."""
    try:
        from genai_prices.data_snapshot import get_snapshot
    except ImportError:
        return None
    hosts, name = get_snapshot().providers, name.lower()
    known = [host for host in hosts if re.match(host.api_pattern, url)]
    makers = [host for host in hosts if host.id in _MAKERS and re.match(_MAKERS[host.id], name)]
    for host in (known or makers)[:1]:
        model = host.find_model(name, all_providers=hosts)
        if model and {name, _RELEASE.sub("", name)} & {model.id, *_names(model.match, name)}:
            return Price(host, model)
    return None


def _names(clause: Any, name: str) -> list[str]:
    """Those that the table spells out. Its own matching takes any name that starts alike."""
    match vars(clause):
        case {"or_": clauses} | {"and_": clauses}:
            return [each for inner in clauses for each in _names(inner, name)]
        case {"regex": pattern}:
            return [name] if re.fullmatch(pattern, name) else []
    return [text.lower() for text in vars(clause).values() if isinstance(text, str)]
