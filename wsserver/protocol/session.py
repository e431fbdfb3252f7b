"""One peer's calls, whatever transport carries them: checked, dispatched and answered.

Calls start in the order they came. Those that can be answered at once are, in that order. Those
that suspend run side by side as tasks, and are answered as each finishes; a batch is answered
as one array, in request order, when its last member is done.
"""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from time import perf_counter
from typing import Any, Protocol, TypeVar

from wsserver.access.identity import Identity
from wsserver.deferred import Deferred
from wsserver.errors import (
    INVALID_PARAMS,
    METHOD_NOT_FOUND,
    ProtocolError,
    WsserverError,
)
from wsserver.limits import Budget, exceeded
from wsserver.protocol import internal_errors, jsonrpc, mcp_versions
from wsserver.protocol.feeds import Feed, ListChanges
from wsserver.protocol.jsonrpc import Id
from wsserver.protocol.mcp_versions import (
    BARE,
    MODERN,
    SERVER_INFO,
    SERVER_INFO_KEY,
    ProtocolVersion,
    RoutingHeaders,
)
from wsserver.protocol.metrics import OTHER
from wsserver.protocol.params import checker_of
from wsserver.protocol.service import Service
from wsserver.protocol.spec import Method
from wsserver.results import Json

# An encoded reply, or None where none is due; as a future if it is not ready yet.
Reply = bytes | asyncio.Future[bytes | None] | None


_Params = TypeVar("_Params")
_Result = TypeVar("_Result")


@dataclass(slots=True)
class Call:
    session: "Session"
    service: Service
    id: Id | None
    params: Json
    protocol_version: ProtocolVersion
    # Shared by the members of a batch.
    budget: Budget
    method: Method[Any, Any]
    began: float


@dataclass(frozen=True, slots=True)
class Route:
    method: Method[Any, Any]
    check_params: Callable[[Json], None]
    handler: Callable[[Call, Any], Any]


Routes = Mapping[str, Route]


def handles(
    method: Method[_Params, _Result],
) -> Callable[[Callable[[Call, _Params], _Result | Deferred[_Result] | Awaitable[_Result]]], Route]:
    """Make a function the handler of a method. It gets params that have been checked.

    An async handler runs as a task. A plain one returns its result, or else an async function if
    it finds that it must wait.
    """

    def route(handler: Callable[[Call, Any], Any]) -> Route:
        def deferred(call: Call, params: Json) -> Deferred[Any]:
            return partial(handler, call, params)

        is_async = inspect.iscoroutinefunction(handler)
        return Route(method, checker_of(method.params), deferred if is_async else handler)

    return route


class Peer(Protocol):
    @property
    def is_backed_up(self) -> bool:
        """Whether feeds must wait. The transport calls `send_updates` when they need not."""

    def deliver(self, message: bytes) -> None: ...


class _ClosedPeer:
    is_backed_up = False

    def deliver(self, message: bytes) -> None:
        pass


class Session:
    __slots__ = (
        "_feeds",
        "_suspended",
        "_unsent_replies",
        "_write_lock",
        "identity",
        "peer",
        "protocol_version",
        "routes",
        "routing",
        "service",
    )

    def __init__(
        self,
        service: Service,
        routes: Routes,
        peer: Peer,
        identity: Identity,
        protocol_version: ProtocolVersion = BARE,
        routing: RoutingHeaders | None = None,
    ) -> None:
        self.service = service
        self.peer = peer
        self.identity = identity
        self.routes = routes
        self._write_lock: asyncio.Lock | None = None
        # For messages that do not say their own.
        self.protocol_version = protocol_version
        self.routing = routing
        self._suspended: dict[Hashable, asyncio.Task[Json]] = {}
        self._unsent_replies: set[asyncio.Future[bytes | None]] = set()
        self._feeds: tuple[Feed, ...] = ()

    def receive(self, data: bytes) -> None:
        """Answer a message through the peer, now or later."""
        reply = self.answer(data)
        if type(reply) is bytes:
            self.peer.deliver(reply)
        elif isinstance(reply, asyncio.Future):
            self._unsent_replies.add(reply)
            reply.add_done_callback(self._send_when_done)

    def answer(self, data: bytes) -> Reply:
        try:
            document = jsonrpc.decode(data)
            budget = Budget(self.service.limits)
            if type(document) is list:
                return self._answer_batch(document, budget)
        except WsserverError as error:
            self.service.metrics.errors[OTHER, error.code] += 1
            return self.refuse(None, error, self.protocol_version)
        return self._answer_one(document, budget, in_batch=False)

    def refuse(
        self,
        request_id: Id | None,
        error: WsserverError,
        protocol_version: ProtocolVersion,
        params: Any = None,
    ) -> bytes:
        with_kind = jsonrpc.asks_for_error_kind(params)
        return jsonrpc.error(
            request_id, error, null_id=protocol_version.null_id, with_kind=with_kind
        )

    def initialize(self, protocol_version: ProtocolVersion) -> None:
        if self.protocol_version is BARE:
            self.subscribe(ListChanges(self.service.catalog))
        self.protocol_version = protocol_version

    def cancel(self, request_id: Id) -> None:
        if task := self._suspended.pop(request_id, None):
            task.cancel()

    def subscribe(self, feed: Feed) -> None:
        self._feeds += (feed,)
        self.service.subscribers.add(self)

    @contextmanager
    def subscribed(self, feed: Feed | None) -> Iterator[None]:
        if feed:
            self.subscribe(feed)
            self.send_updates()
        try:
            yield
        finally:
            self._feeds = tuple(other for other in self._feeds if other is not feed)

    def send_updates(self) -> None:
        for feed in self._feeds:
            while not self.peer.is_backed_up and (message := feed.next_message()):
                self.peer.deliver(message)

    async def settle(self) -> None:
        """Wait until every call received has been answered."""
        while self._unsent_replies:
            await asyncio.wait(self._unsent_replies)

    def close(self) -> None:
        self.service.subscribers.discard(self)
        self._feeds = ()
        self.peer = _ClosedPeer()
        while self._suspended:
            self._suspended.popitem()[1].cancel()

    def _answer_batch(self, members: list[Any], budget: Budget) -> Reply:
        limits = budget.limits
        if not members:
            raise ProtocolError("Invalid request: a batch cannot be empty")
        if self.routing and not self.protocol_version.http_batches:
            raise ProtocolError(f"Invalid request: MCP {self.protocol_version.date} has no batches")
        if len(members) > limits.max_batch_calls:
            raise exceeded(limits, "max_batch_calls", "The batch has too many calls")
        replies: list[Reply] = []
        unanswered = []
        room = limits.max_render_bytes
        for member in members:
            # Descriptions, listings and errors are not charged by a template, but count too.
            if budget.bytes > room:
                budget.bytes = room
            reply = self._answer_one(member, budget, in_batch=True)
            replies.append(reply)
            if type(reply) is bytes:
                room -= len(reply)
            elif isinstance(reply, asyncio.Future):
                unanswered.append(reply)
        if not unanswered:
            return _joined(replies)
        whole: asyncio.Future[bytes | None] = asyncio.get_running_loop().create_future()
        asyncio.gather(*unanswered).add_done_callback(lambda _: whole.set_result(_joined(replies)))
        return whole

    def _answer_one(self, message: Any, budget: Budget, in_batch: bool) -> Reply:
        request_id = jsonrpc.id_of(message)
        service, protocol_version, began = self.service, self.protocol_version, perf_counter()
        try:
            name = jsonrpc.method_of(message, request_id)
        except ProtocolError as error:
            if jsonrpc.is_response(message):
                return None
            service.metrics.errors[OTHER, error.code] += 1
            return self.refuse(request_id, error, protocol_version)
        try:
            params = message.get("params") or {}
            # Some clients send `[]` for no parameters, which the line above forgives.
            if type(params) is not dict:
                raise ProtocolError(
                    'Invalid params: "params" must be an object', code=INVALID_PARAMS
                )
            if protocol_version.modern or mcp_versions.is_modern(name, params):
                protocol_version = MODERN
                if request_id is not None:
                    mcp_versions.check_modern(name, params, self.routing)
            route = self.routes.get(name)
            if route is None or (protocol_version.modern and not route.method.is_modern):
                raise ProtocolError(f"Method not found: {name}", code=METHOD_NOT_FOUND)
            method = route.method
            if self.identity.scope < method.scope:
                raise self.identity.refusal(name, method.scope)
            if service.calls and method.is_rate_limited:
                service.calls.spend(self.identity.key)
            if in_batch:
                if not method.is_batchable:
                    raise ProtocolError(f"Invalid request: {name} cannot be part of a batch")
                budget.spend_bytes(1)
            if request_id in self._suspended:
                raise ProtocolError("Invalid request: a call with this id is still unanswered")
            if method.is_write:
                service.catalog.writable_store()
            route.check_params(params)
            call = Call(self, service, request_id, params, protocol_version, budget, method, began)
            outcome = route.handler(call, params)
            if callable(outcome):
                return self._suspend(call, outcome)
            return _succeed(call, outcome)
        except Exception as error:
            label = name if name in self.routes else OTHER
            failure = self._record_failure(error, message.get("params"), label, began)
            if request_id is None:
                return None
            return self.refuse(request_id, failure, protocol_version, message.get("params"))

    def _suspend(self, call: Call, work: Deferred[Json]) -> Reply:
        limits = self.service.limits
        if len(self._suspended) >= limits.max_suspended_calls:
            raise exceeded(limits, "max_suspended_calls", "Too many calls are unanswered")
        if call.method.is_subscription and call.id is None:
            raise ProtocolError(f"Invalid request: {call.method.name} needs an id")
        if call.method.is_write:
            work = partial(self._write_in_order, work)
        loop = asyncio.get_running_loop()
        key = object() if call.id is None else call.id
        reply: asyncio.Future[bytes | None] = loop.create_future()
        task = self._suspended[key] = loop.create_task(work())
        task.add_done_callback(partial(self._resume, key, call, reply))
        return reply

    async def _write_in_order(self, work: Deferred[Json]) -> Json:
        self._write_lock = self._write_lock or asyncio.Lock()
        async with self._write_lock:
            return await work()

    def _resume(
        self,
        key: Hashable,
        call: Call,
        reply: asyncio.Future[bytes | None],
        task: asyncio.Task[Json],
    ) -> None:
        is_wanted = self._suspended.get(key) is task
        encoded = body = None
        try:
            body = task.result()
            if is_wanted:
                encoded = _succeed(call, body)
        except (Exception, asyncio.CancelledError) as error:
            if is_wanted:
                failure = self._record_failure(error, call.params, call.method.name, call.began)
                if call.id is not None:
                    encoded = self.refuse(call.id, failure, call.protocol_version, call.params)
        if is_wanted:
            del self._suspended[key]
        reply.set_result(encoded)
        if encoded and body is not None and call.method.is_subscription and not self.routing:
            # MCP asks for both a result and this, and the official client needs them in order.
            ended = jsonrpc.notification("notifications/cancelled", {"requestId": call.id})
            reply.add_done_callback(lambda _: self.peer.deliver(ended))

    def _record_failure(
        self, error: BaseException, params: Any, label: str, began: float
    ) -> WsserverError:
        failure, metrics = internal_errors.public_error(error, params), self.service.metrics
        metrics.timings[label].add(perf_counter() - began)
        metrics.errors[label, failure.code] += 1
        # Its traceback leads back to it, and would keep the whole request until a collection.
        return failure.with_traceback(None)

    def _send_when_done(self, reply: asyncio.Future[bytes | None]) -> None:
        self._unsent_replies.discard(reply)
        if message := reply.result():
            self.peer.deliver(message)


def _succeed(call: Call, body: Json) -> bytes | None:
    method = call.method
    # A subscription's length is up to its client, so it is not timed.
    seconds = 0 if method.is_subscription else perf_counter() - call.began
    call.service.metrics.timings[method.name].add(seconds)
    if call.id is None:
        return None
    if call.protocol_version.modern:
        body["resultType"] = "complete"
        body.setdefault("_meta", {})[SERVER_INFO_KEY] = SERVER_INFO
        if method.is_cacheable:
            # Any longer life would hide a change from a host that is not listening.
            body["ttlMs"] = 0
            body["cacheScope"] = "private"
    return jsonrpc.result(call.id, body)


def _joined(replies: list[Reply]) -> bytes | None:
    ready = [reply.result() if isinstance(reply, asyncio.Future) else reply for reply in replies]
    return jsonrpc.batch([reply for reply in ready if reply])
