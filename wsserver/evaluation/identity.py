"""Whether the model that a server names in its reply is the one that was asked for."""

import re

from wsserver.prompt.requests.trials import provider_of

# These refuse a name that they lack, so another name in a reply is what an alias stands for.
_MAKERS_HOSTS = ("api.openai.com", "api.anthropic.com")
_OPEN_MODELS = re.compile(r"llama|qwen|mi[sx]tral|gemma|deepseek|\bphi|smollm|\.gguf")
_GATEWAYS_PREFIX = re.compile(r".*(?:/|anthropic\.|openai\.)")
_RELEASE = re.compile(r"[-@](?:\d{4}(?:-?\d\d){0,2}|latest|preview|0|v\d(?::\d)?)(?=[-@:]|\Z)")


def is_another_model(asked: str, said: str, host: str, *, is_priced: bool) -> bool:
    """A server that has one model ignores the name, and a gateway may fall back to another.

    A name with no price may be a deployment's, such as `prod` or `gpt-4o-eu`.
    """
    is_open = _OPEN_MODELS.search(said.lower()) is not None
    asked, said = _bare(asked), _bare(said)
    if host in _MAKERS_HOSTS or not provider_of(asked):
        return False
    if is_open or not provider_of(said):
        return is_open and asked not in said
    wanted, found = _spelling(asked), _spelling(said)
    if is_priced:
        return wanted != found
    return any(map(str.isdigit, wanted)) and not re.match(rf"{found}(?!\d)", wanted)


def _bare(model: str) -> str:
    return _GATEWAYS_PREFIX.sub("", model.lower())


def _spelling(model: str) -> str:
    """The same for each release of a model, and for Azure's `gpt-35` as for `gpt-3.5`."""
    return re.sub(r"[\W_]", "", _RELEASE.sub("", model.partition(":")[0]))
