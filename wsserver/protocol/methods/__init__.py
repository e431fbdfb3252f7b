"""The handler of each method in `spec.py`."""

from wsserver.protocol.methods import (
    evaluation,
    fleet,
    form,
    mcp,
    partials,
    proposals,
    status,
    tools,
    versions,
    watch,
    writes,
)
from wsserver.protocol.session import Route

_MODULES = evaluation, fleet, form, mcp, partials, proposals, status, tools, versions, watch, writes
ROUTES = {
    value.method.name: value
    for module in _MODULES
    for value in vars(module).values()
    if isinstance(value, Route)
}
