"""One peer's calls, whatever transport carries them: checked, dispatched and answered.

Calls start in the order they came. Those that only compute are answered in that order. Those that
wait for something run side by side as tasks, and are answered as each finishes. A batch is answered
as one array, in request order, when its last member is done.

Computing that would hold up the event loop (a large message, a long batch, a slow rendering) is
spread over several turns or moved to a thread. Meanwhile the session is busy, and its transport
gives it no more messages, which keeps the order and bounds its memory.
"""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Coroutine, Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from time import perf_counter
from typing import Any, Protocol, TypeVar

from wsserver.access.identity import Identity
from wsserver.deferred import Deferred, InOrder, InThread
from wsserver.errors import (
    INTERNAL_ERROR,
    INVALID_PARAMS,
    METHOD_NOT_FOUND,
    LimitExceeded,
    ProtocolError,
    WsserverError,
)
from wsserver.limits import Budget, exceeded
from wsserver.prompt.names import EVERYTHING
from wsserver.protocol import internal_errors, jsonrpc, mcp_versions, public
from wsserver.protocol.feeds import Feed, ListChanges, Progress, WatchFeed
from wsserver.protocol.jsonrpc import Id
from wsserver.protocol.mcp_versions import (
    BARE,
    MODERN,
    MODERN_METHODS,
    ProtocolVersion,
    RoutingHeaders,
)
from wsserver.protocol.metrics import OTHER
from wsserver.protocol.params import checker_of, marked_values
from wsserver.protocol.service import Service
from wsserver.protocol.spec import CANCEL, NAMES_A_PROMPT, Method
from wsserver.protocol.suspended import SuspendedCalls
from wsserver.results import Json
from wsserver.tasks import TIME_SLICE, taking_a_turn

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
    batch: "_Batch | None"


@dataclass(frozen=True, slots=True)
class Route:
    method: Method[Any, Any]
    check_params: Callable[[Json], None]
    handler: Callable[[Call, Any], Any]


Routes = Mapping[str, Route]


def handles(
    method: Method[_Params, _Result],
) -> Callable[
    [Callable[[Call, _Params], _Result | bytes | Deferred[_Result] | Awaitable[_Result]]], Route
]:
    """Make a function the handler of a method. It gets params that have been checked.

    An async handler runs as a task. A plain one returns its result, or the whole reply encoded, or
    else an async function if it finds that it must wait.
    """

    def route(handler: Callable[[Call, Any], Any]) -> Route:
        def deferred(call: Call, params: Json) -> Deferred[Any]:
            return partial(handler, call, params)

        is_async = inspect.iscoroutinefunction(handler)
        check = checker_of(method.params, is_closed=method.is_write)
        return Route(method, check, deferred if is_async else handler)

    return route


class Peer(Protocol):
    @property
    def is_backed_up(self) -> bool:
        """Whether feeds must wait. The transport calls `send_updates` when they need not."""

    def deliver(self, message: bytes) -> None: ...

    def session_is_free(self) -> None:
        """The session was busy, and now takes messages again."""


class _ClosedPeer:
    is_backed_up = False

    def deliver(self, message: bytes) -> None:
        pass

    def session_is_free(self) -> None:
        pass


class _Batch:
    __slots__ = ("budget", "members", "replies", "room", "unanswered")

    def __init__(self, members: list[Any], budget: Budget) -> None:
        self.members = iter(members)
        self.budget = budget
        self.replies: list[Any] = []
        self.unanswered: list[asyncio.Future[bytes | None]] = []
        # Descriptions, listings and errors are not charged by a template, but count too.
        self.room = budget.bytes

    def reply(self) -> Reply:
        if not self.unanswered:
            return jsonrpc.batch(self.replies)
        return asyncio.create_task(self._joined())

    async def _joined(self) -> bytes | None:
        await asyncio.wait(self.unanswered)
        ready = (each if type(each) is bytes else each.result() for each in self.replies)
        return jsonrpc.batch([reply for reply in ready if reply])


class Session:
    __slots__ = (
        "_computing",
        "_feeds",
        "_is_sending_later",
        "_suspended",
        "_unsent_replies",
        "address",
        "busy_with",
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
        self.address: str | None = None
        self.routes = routes
        # For messages that do not say their own.
        self.protocol_version = protocol_version
        self.routing = routing
        self.busy_with: asyncio.Future[Any] | None = None
        # The reply of the last call, while later messages must wait for it.
        self._computing: asyncio.Future[bytes | None] | None = None
        self._suspended: SuspendedCalls | None = None
        self._unsent_replies: set[asyncio.Future[bytes | None]] = set()
        # Each feed, with what to call if it raises.
        self._feeds: tuple[tuple[Feed, Callable[[Exception], None] | None], ...] = ()
        self._is_sending_later = False

    @property
    def rate_key(self) -> Hashable:
        """Who a rate limit counts against. All the visitors of a public page have one token."""
        identity = self.identity
        return (identity.key, self.address) if identity.label else identity.key

    @property
    def is_idle(self) -> bool:
        """Whether it has no subscription, and no unanswered call."""
        return not (self._feeds or self._suspended)

    @property
    def awaits_update(self) -> bool:
        """Whether one of its watches is due an update that is still being made."""
        return any(isinstance(feed, WatchFeed) and feed.is_behind for feed, _ in self._feeds)

    def shown(self, error: WsserverError) -> WsserverError:
        """As much of an error as this caller may be told."""
        return public.error(error) if self.identity.label else error

    def receive(self, data: bytes) -> None:
        """Answer a message through the peer, now or later."""
        reply = self.answer(data)
        if type(reply) is bytes:
            self.peer.deliver(reply)
        elif isinstance(reply, asyncio.Future):
            self._unsent_replies.add(reply)
            reply.add_done_callback(self._send_when_done)

    def answer(self, data: bytes) -> Reply:
        budget = Budget(self.service.limits)
        if len(data) > self.service.small_message_bytes:
            return self._while_busy(self._answer_large(data, budget))
        try:
            document = jsonrpc.decode(data)
            if type(document) is list:
                batch = self._begin_batch(document, budget)
                if self._answer_members(batch):
                    return batch.reply()
                return self._while_busy(self._finish_batch(batch))
        except WsserverError as error:
            return self._refuse_message(None, error)
        reply = self._answer_one(document, budget, None)
        if self._computing:
            return self._while_busy(self._after_computing(reply))
        return reply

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
            self.subscribe(ListChanges(self.service.views, self.identity))
        self.protocol_version = protocol_version

    def check_room(self) -> None:
        """For a call that acts before it suspends, and so must not be refused afterwards."""
        if self._suspended is not None:
            self._suspended.check_room(object())

    def cancel(self, request_id: Id) -> None:
        if self._suspended is not None:
            self._suspended.cancel(request_id)

    def subscribe(self, feed: Feed, on_error: Callable[[Exception], None] | None = None) -> None:
        self._feeds += ((feed, on_error),)
        self.service.subscribers.add(self)

    @contextmanager
    def progress_of(self, call_id: Id | None) -> Iterator[Progress]:
        self.subscribe(progress := Progress(call_id, self.send_updates))
        try:
            yield progress
        finally:
            self._unsubscribe(progress)

    async def send_until_closing(self, feed: Feed) -> None:
        """Raises what the feed does, which ends this subscription and no other."""
        task, errors = asyncio.current_task(), []
        assert task

        def on_error(error: Exception) -> None:
            errors.append(error)
            task.cancel()

        self.subscribe(feed, on_error)
        try:
            self.send_updates()
            await self.service.closing.wait()
        except asyncio.CancelledError:
            if not errors:
                raise
        finally:
            self._unsubscribe(feed)
        if errors:
            raise errors.pop()

    def send_updates(self) -> bool:
        """Whether the peer has now been sent all that its feeds have."""
        pause_at = perf_counter() + TIME_SLICE
        for feed, on_error in self._feeds:
            try:
                while not self.peer.is_backed_up and (message := feed.next_message()):
                    self.peer.deliver(message)
                    if perf_counter() > pause_at:
                        self._send_updates_later()
                        return False
            except Exception as error:
                self._unsubscribe(feed)
                (on_error or partial(internal_errors.public_error, params=None))(error)
                self._send_updates_later()
                return False
        return not (self._feeds and self.peer.is_backed_up)

    async def settle(self) -> None:
        """Wait until every call received has been answered."""
        while self._unsent_replies:
            await asyncio.wait(self._unsent_replies)

    def close(self) -> None:
        self.service.subscribers.discard(self)
        self._feeds = ()
        self.peer = _ClosedPeer()
        if self.busy_with:
            self.busy_with.cancel()
        if self._suspended is not None:
            self._suspended.cancel_all()

    def _unsubscribe(self, feed: Feed) -> None:
        self._feeds = tuple(entry for entry in self._feeds if entry[0] is not feed)

    def _send_updates_later(self) -> None:
        def send() -> None:
            self._is_sending_later = False
            self.send_updates()

        if not self._is_sending_later:
            self._is_sending_later = True
            asyncio.get_running_loop().call_soon(send)

    def _while_busy(self, work: Coroutine[Any, Any, Reply]) -> Reply:
        """`work` dispatches a message. The reply that it returns may itself not be ready."""
        loop = asyncio.get_running_loop()
        whole: asyncio.Future[bytes | None] = loop.create_future()

        def dispatched(task: asyncio.Task[Reply]) -> None:
            reply = None if task.cancelled() else task.result()
            if isinstance(reply, asyncio.Future) and not reply.done():
                reply.add_done_callback(lambda _: whole.set_result(reply.result()))
            else:
                whole.set_result(reply.result() if isinstance(reply, asyncio.Future) else reply)
            # Later, so that the reply is delivered before the next message is taken.
            loop.call_soon(self._become_free)

        self.busy_with = task = loop.create_task(work)
        task.add_done_callback(dispatched)
        return whole

    def _become_free(self) -> None:
        self.busy_with = None
        self.peer.session_is_free()

    async def _answer_large(self, data: bytes, budget: Budget) -> Reply:
        try:
            async with taking_a_turn():
                budget.spend_values(data, is_whole_message=True)
        except LimitExceeded as error:
            first_id = jsonrpc.first_id(data)
            if not data[:300].lstrip().startswith(b"["):
                return self._refuse_message(first_id, error)
            # A batch's one error has no id, so this tells a client which batch it was.
            error.data["firstId"] = first_id
            return self._refuse_message(None, error)
        try:
            async with taking_a_turn():
                document = jsonrpc.decode(data)
            if type(document) is list:
                return await self._finish_batch(self._begin_batch(document, budget))
        except WsserverError as error:
            return self._refuse_message(None, error)
        return await self._after_computing(self._answer_one(document, budget, None))

    async def _after_computing(self, reply: Reply) -> Reply:
        computing, self._computing = self._computing, None
        if computing:
            await asyncio.wait([computing])
        return reply

    def _refuse_message(self, request_id: Id | None, error: WsserverError) -> bytes:
        self.service.metrics.errors[OTHER, error.code] += 1
        return self.refuse(request_id, error, self.protocol_version)

    def _begin_batch(self, members: list[Any], budget: Budget) -> _Batch:
        if not members:
            raise ProtocolError("Invalid request: a batch cannot be empty")
        if self.routing and not self.protocol_version.http_batches:
            raise ProtocolError(f"Invalid request: MCP {self.protocol_version.date} has no batches")
        if len(members) > budget.limits.max_batch_calls:
            raise exceeded(budget.limits, "max_batch_calls", "The batch has too many calls")
        return _Batch(members, budget)

    def _answer_members(self, batch: _Batch) -> bool:
        """False if some are left, since the time slice is over or a member is in a thread."""
        budget, replies = batch.budget, batch.replies
        pause_at = perf_counter() + TIME_SLICE
        for member in batch.members:
            if budget.bytes > batch.room:
                budget.bytes = batch.room
            reply = self._answer_one(member, budget, batch)
            if type(reply) is bytes:
                replies.append(reply)
                batch.room -= len(reply)
            elif isinstance(reply, asyncio.Future):
                replies.append(reply)
                batch.unanswered.append(reply)
                if self._computing:
                    return False
            if perf_counter() > pause_at:
                return False
        return True

    async def _finish_batch(self, batch: _Batch) -> Reply:
        while True:
            await (self._after_computing(None) if self._computing else asyncio.sleep(0))
            if self._answer_members(batch):
                break
        if all(each.done() for each in batch.unanswered):
            # Only threads were waited for, so the batch keeps its place in the order.
            reply = batch.reply()
            return await reply if isinstance(reply, asyncio.Future) else reply
        return batch.reply()

    def _answer_one(self, message: Any, budget: Budget, batch: _Batch | None) -> Reply:
        service, protocol_version, began = self.service, self.protocol_version, perf_counter()
        try:
            request_id, name, params = jsonrpc.read_call(message)
        except ProtocolError as error:
            if jsonrpc.is_response(message):
                return None
            return self._refuse_message(jsonrpc.id_of(message), error)
        try:
            if type(params) is not dict:
                raise ProtocolError(
                    'Invalid params: "params" must be an object', code=INVALID_PARAMS
                )
            may_be_modern = "_meta" in params or name in MODERN_METHODS
            if protocol_version.modern or (may_be_modern and mcp_versions.is_modern(name, params)):
                protocol_version = MODERN
                if request_id is not None:
                    mcp_versions.check_modern(name, params, self.routing)
            route = self.routes.get(name)
            if route is None or (protocol_version.modern and not route.method.is_modern):
                raise ProtocolError(f"Method not found: {name}", code=METHOD_NOT_FOUND)
            method, identity = route.method, self.identity
            if identity.scope < method.scope:
                raise identity.refusal(name, method.scope)
            if service.calls and method.is_rate_limited:
                service.calls.spend(self.rate_key)
            if batch:
                if not method.is_batchable:
                    raise ProtocolError(f"Invalid request: {name} cannot be part of a batch")
                if budget.bytes <= 0:
                    budget.spend_bytes(1)
            if self._suspended is not None and request_id in self._suspended:
                raise ProtocolError("Invalid request: a call with this id is still unanswered")
            if method.is_write:
                service.catalog.writable_store()
            route.check_params(params)
            if identity.label or identity.prefixes != EVERYTHING:
                for reference in marked_values(method.params, NAMES_A_PROMPT, params):
                    identity.check_reaches(reference)
            call = Call(
                self, service, request_id, params, protocol_version, budget, method, began, batch
            )
            outcome = route.handler(call, params)
            if callable(outcome):
                return self._suspend(call, outcome, batch)
            return _succeed(call, outcome)
        except Exception as error:
            label = name if name in self.routes else OTHER
            failure = self._record_failure(error, params, label, began)
            if request_id is None:
                return None
            return self.refuse(request_id, failure, protocol_version, params)

    def _suspend(self, call: Call, work: Deferred[Json], batch: _Batch | None) -> Reply:
        if call.method.is_subscription and call.id is None:
            raise ProtocolError(f"Invalid request: {call.method.name} needs an id")
        if self._suspended is None:
            self._suspended = SuspendedCalls(self.service.limits)
        key = object() if call.id is None else call.id
        reply: asyncio.Future[bytes | None] = asyncio.get_running_loop().create_future()
        if isinstance(work, InThread | InOrder):
            self._computing = reply
        else:
            self._suspended.check_room(batch or key)
        must_queue = batch is not None and not self._computing
        task = self._suspended.start(key, batch or key, call.method, work, must_queue)
        task.add_done_callback(partial(self._resume, self._suspended, key, call, reply))
        return reply

    def _resume(
        self,
        suspended: SuspendedCalls,
        key: Hashable,
        call: Call,
        reply: asyncio.Future[bytes | None],
        task: asyncio.Task[Json],
    ) -> None:
        is_wanted = suspended.finish(key, task)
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
        reply.set_result(encoded)
        if encoded and body is not None and call.method.is_subscription and not self.routing:
            # MCP asks for both a result and this, and the official client needs them in order.
            ended = jsonrpc.notification(CANCEL.name, {"requestId": call.id})
            reply.add_done_callback(lambda _: self.peer.deliver(ended))

    def _record_failure(
        self, error: BaseException, params: Any, label: str, began: float
    ) -> WsserverError:
        failure, metrics = internal_errors.public_error(error, params), self.service.metrics
        metrics.timings[label].add(perf_counter() - began)
        metrics.errors[label, failure.code if type(failure.code) is int else INTERNAL_ERROR] += 1
        # Its traceback leads back to it, and would keep the whole request until a collection.
        return self.shown(failure.with_traceback(None))

    def _send_when_done(self, reply: asyncio.Future[bytes | None]) -> None:
        self._unsent_replies.discard(reply)
        if message := reply.result():
            self.peer.deliver(message)


def _succeed(call: Call, body: Json | bytes) -> bytes | None:
    method = call.method
    # A subscription's length is up to its client, so it is not timed.
    seconds = 0 if method.is_subscription else perf_counter() - call.began
    call.service.metrics.timings[method.name].add(seconds)
    if call.id is None:
        return None
    if isinstance(body, bytes):
        return body
    if call.protocol_version.modern:
        mcp_versions.mark_complete(body)
        if method.is_cacheable:
            # Any longer life would hide a change from a host that is not listening.
            body["ttlMs"] = 0
            body["cacheScope"] = "private"
    return jsonrpc.result(call.id, body)
