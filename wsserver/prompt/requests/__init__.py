"""A result as all the keywords of a model call.

web/client/requests has the same rules, and tests/requests/cases.yaml holds both to them.
"""

from copy import deepcopy
from typing import Any

from wsserver.prompt.problems import did_you_mean
from wsserver.prompt.providers.parts import Json
from wsserver.prompt.requests.bodies import BODIES
from wsserver.prompt.requests.rendered import Rendered
from wsserver.prompt.settings.fields import KEYWORDS

_TARGETS = (*BODIES, "pydantic-ai")


def request(result: Rendered, target: str, *, tools: Any, model: Any, drop_reasoning: bool) -> Any:
    if target == "pydantic-ai":
        # Imported late, since it imports that framework.
        from wsserver.prompt.requests import pydantic_ai

        return pydantic_ai.request(result, tools=tools, model=model, drop_reasoning=drop_reasoning)
    if target not in BODIES:
        hint = did_you_mean(str(target), _TARGETS)
        raise ValueError(f"Unknown target {target!r}; the targets are {', '.join(_TARGETS)}{hint}")
    if tools is not None:
        raise ValueError(f"The target '{target}' takes no tools=, since its SDK runs no functions")
    body = body_of(result, target, model, drop_reasoning)
    extra = {key: body.pop(key) for key in [*body] if key not in KEYWORDS[target]}
    return {**body, "extra_body": extra} if extra else body


def body_of(result: Rendered, target: str, model: str | None, drop_reasoning: bool = False) -> Json:
    """The JSON that one of the three APIs is sent. Raises ValueError."""
    return deepcopy(BODIES[target](result, model, drop_reasoning))
