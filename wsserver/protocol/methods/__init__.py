"""The handler of each method in `spec.py`."""

from wsserver.protocol.methods import (
    evaluation,
    fleet,
    mcp,
    proposals,
    status,
    tools,
    versions,
    watch,
    writes,
)
from wsserver.protocol.session import Route

ROUTES = {
    value.method.name: value
    for module in (evaluation, fleet, mcp, proposals, status, tools, versions, watch, writes)
    for value in vars(module).values()
    if isinstance(value, Route)
}
