"""One peer's conversation, whatever transport carries it.

Calls start in the order they came. Those that can be answered at once are, in that order. Those
that suspend run side by side as tasks, and are answered as each finishes; a batch is answered
as one array, in request order, when its last member is done.
"""

import asyncio
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from functools import partial
from time import perf_counter
from typing import Any, Protocol

from wsserver.access.identity import Identity
from wsserver.errors import (
    INVALID_PARAMS,
    METHOD_NOT_FOUND,
    ProtocolError,
    WsserverError,
)
from wsserver.limits import exceeded
from wsserver.protocol import faults, jsonrpc, revisions
from wsserver.protocol.call import Call
from wsserver.protocol.feeds import Feed, ListChanges
from wsserver.protocol.jsonrpc import Id, Json
from wsserver.protocol.lifecycle import SERVER_INFO
from wsserver.protocol.methods import Method
from wsserver.protocol.revisions import BARE, MODERN, SERVER_INFO_KEY, Revision, Routing
from wsserver.protocol.service import Service
from wsserver.protocol.tally import OTHER
from wsserver.registry.budget import Budget
from wsserver.registry.catalog import Later

# An encoded reply, or None where none is due; as a future if it is not ready yet.
Reply = bytes | asyncio.Future[bytes | None] | None


class Peer(Protocol):
    @property
    def is_backed_up(self) -> bool:
        """Whether feeds must wait. The transport calls `catch_up` when they need not."""

    def deliver(self, message: bytes) -> None: ...


class _Nobody:
    """The peer of a closed session."""

    is_backed_up = False

    def deliver(self, message: bytes) -> None:
        pass


class Session:
    __slots__ = (
        "_feeds",
        "_owed",
        "_suspended",
        "identity",
        "peer",
        "revision",
        "routing",
        "service",
        "writing",
    )

    def __init__(
        self,
        service: Service,
        peer: Peer,
        identity: Identity,
        revision: Revision = BARE,
        routing: Routing | None = None,
    ) -> None:
        self.service = service
        self.peer = peer
        self.identity = identity
        self.writing: asyncio.Lock | None = None
        # For messages that do not say their own.
        self.revision = revision
        self.routing = routing
        self._suspended: dict[Hashable, asyncio.Task[Json]] = {}
        self._owed: set[asyncio.Future[bytes | None]] = set()
        self._feeds: tuple[Feed, ...] = ()

    def receive(self, data: bytes) -> None:
        """Answer a message through the peer, now or later."""
        reply = self.answer(data)
        if type(reply) is bytes:
            self.peer.deliver(reply)
        elif isinstance(reply, asyncio.Future):
            self._owed.add(reply)
            reply.add_done_callback(self._send_when_done)

    def answer(self, data: bytes) -> Reply:
        try:
            document = jsonrpc.decode(data)
            budget = Budget(self.service.limits)
            if type(document) is list:
                return self._answer_batch(document, budget)
        except WsserverError as error:
            self.service.tally.errors[OTHER, error.code] += 1
            return self.refuse(None, error, self.revision)
        return self._answer_one(document, budget, in_batch=False)

    def refuse(self, request_id: Id | None, error: WsserverError, revision: Revision) -> bytes:
        return jsonrpc.error(request_id, error, null_id=revision.null_id)

    def initialize(self, revision: Revision) -> None:
        if self.revision is BARE:
            self.follow(ListChanges(self.service.catalog))
        self.revision = revision

    def cancel(self, request_id: Id) -> None:
        if task := self._suspended.pop(request_id, None):
            task.cancel()

    def follow(self, feed: Feed) -> None:
        self._feeds += (feed,)
        self.service.followers.add(self)

    @contextmanager
    def feeding(self, feed: Feed | None) -> Iterator[None]:
        if feed:
            self.follow(feed)
            self.catch_up()
        try:
            yield
        finally:
            self._feeds = tuple(other for other in self._feeds if other is not feed)

    def catch_up(self) -> None:
        for feed in self._feeds:
            while not self.peer.is_backed_up and (message := feed.next_message()):
                self.peer.deliver(message)

    async def settle(self) -> None:
        """Wait until every call received has been answered."""
        while self._owed:
            await asyncio.wait(self._owed)

    def close(self) -> None:
        self.service.followers.discard(self)
        self._feeds = ()
        self.peer = _Nobody()
        while self._suspended:
            self._suspended.popitem()[1].cancel()

    def _answer_batch(self, members: list[Any], budget: Budget) -> Reply:
        limits = budget.limits
        if not members:
            raise ProtocolError("Invalid request: a batch cannot be empty")
        if self.routing and not self.revision.http_batches:
            raise ProtocolError(f"Invalid request: MCP {self.revision.date} has no batches")
        if len(members) > limits.max_batch_calls:
            raise exceeded(limits, "max_batch_calls", "The batch has too many calls")
        replies: list[Reply] = []
        unanswered = []
        room = limits.max_render_bytes
        for member in members:
            # Also what no template made (descriptions, listings, errors) counts, once sent.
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
        service, revision, began = self.service, self.revision, perf_counter()
        try:
            name = jsonrpc.method_of(message, request_id)
        except ProtocolError as error:
            if jsonrpc.is_response(message):
                return None
            service.tally.errors[OTHER, error.code] += 1
            return self.refuse(request_id, error, revision)
        try:
            params = message.get("params") or {}
            # Some clients send `[]` for no parameters, which the line above forgives.
            if type(params) is not dict:
                raise ProtocolError(
                    'Invalid params: "params" must be an object', code=INVALID_PARAMS
                )
            if revision.modern or revisions.is_modern(name, params):
                revision = MODERN
                if request_id is not None:
                    revisions.check_modern(name, params, self.routing)
            method = service.methods.get(name)
            if method is None or (revision.modern and not method.modern):
                raise ProtocolError(f"Method not found: {name}", code=METHOD_NOT_FOUND)
            if self.identity.scope < method.scope:
                raise self.identity.refusal(name, method.scope)
            if service.calls and method.rate_limited:
                service.calls.spend(self.identity.key)
            if in_batch:
                if not method.batchable:
                    raise ProtocolError(f"Invalid request: {name} cannot be part of a batch")
                budget.spend_bytes(1)
            if request_id in self._suspended:
                raise ProtocolError("Invalid request: a call with this id is still unanswered")
            call = Call(self, request_id, params, revision, budget, name, began)
            outcome = method.handler(call)
            if callable(outcome):
                return self._suspend(call, method, outcome)
            return _succeed(call, method, outcome)
        except Exception as error:
            label = name if name in service.methods else OTHER
            failure = self._explain(error, message.get("params"), label, began)
            return None if request_id is None else self.refuse(request_id, failure, revision)

    def _suspend(self, call: Call, method: Method, work: Later[Json]) -> Reply:
        limits = self.service.limits
        if len(self._suspended) >= limits.max_suspended_calls:
            raise exceeded(limits, "max_suspended_calls", "Too many calls are unanswered")
        loop = asyncio.get_running_loop()
        key = object() if call.id is None else call.id
        reply: asyncio.Future[bytes | None] = loop.create_future()
        task = self._suspended[key] = loop.create_task(work())
        task.add_done_callback(partial(self._resume, key, call, method, reply))
        return reply

    def _resume(
        self,
        key: Hashable,
        call: Call,
        method: Method,
        reply: asyncio.Future[bytes | None],
        task: asyncio.Task[Json],
    ) -> None:
        is_wanted = self._suspended.get(key) is task
        encoded = body = None
        try:
            body = task.result()
            if is_wanted:
                encoded = _succeed(call, method, body)
        except (Exception, asyncio.CancelledError) as error:
            if is_wanted:
                failure = self._explain(error, call.params, call.method, call.began)
                encoded = None if call.id is None else self.refuse(call.id, failure, call.revision)
        if is_wanted:
            del self._suspended[key]
        reply.set_result(encoded)
        if encoded and body is not None and method.subscription and not self.routing:
            # MCP asks for both a result and this, and the official client needs them in order.
            ended = jsonrpc.notification("notifications/cancelled", {"requestId": call.id})
            reply.add_done_callback(lambda _: self.peer.deliver(ended))

    def _explain(
        self, error: BaseException, params: Any, label: str, began: float
    ) -> WsserverError:
        failure, tally = faults.explain(error, params), self.service.tally
        tally.timings[label].add(perf_counter() - began)
        tally.errors[label, failure.code] += 1
        # Its traceback leads back to it, and would keep the whole request until a collection.
        return failure.with_traceback(None)

    def _send_when_done(self, reply: asyncio.Future[bytes | None]) -> None:
        self._owed.discard(reply)
        if message := reply.result():
            self.peer.deliver(message)


def _succeed(call: Call, method: Method, body: Json) -> bytes | None:
    # A subscription lasts for as long as its client likes.
    seconds = 0 if method.subscription else perf_counter() - call.began
    call.session.service.tally.timings[call.method].add(seconds)
    if call.id is None:
        return None
    if call.revision.modern:
        body["resultType"] = "complete"
        body.setdefault("_meta", {})[SERVER_INFO_KEY] = SERVER_INFO
        if method.cacheable:
            # Any longer life would hide a change from a host that is not listening.
            body["ttlMs"] = 0
            body["cacheScope"] = "private"
    return jsonrpc.result(call.id, body)


def _joined(replies: list[Reply]) -> bytes | None:
    ready = [reply.result() if isinstance(reply, asyncio.Future) else reply for reply in replies]
    return jsonrpc.batch([reply for reply in ready if reply])
