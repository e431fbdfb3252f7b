"""What probes and Prometheus ask for."""

import asyncio
from collections.abc import Iterator
from itertools import accumulate

from aiohttp import web
from prometheus_client import CollectorRegistry, ProcessCollector
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
)
from prometheus_client.exposition import generate_latest
from prometheus_client.registry import Collector

from wsserver.protocol.metrics import BOUNDS
from wsserver.protocol.service import Service
from wsserver.transports.connections import Connections
from wsserver.transports.websocket import WebSocket

PROBES = ("/healthz", "/readyz")


class Monitoring(Collector):
    def __init__(self, service: Service, connections: Connections) -> None:
        self._service = service
        self._connections = connections
        self._registry = CollectorRegistry(auto_describe=False)
        self._registry.register(self)
        ProcessCollector(registry=self._registry)

    def probe(self, request: web.BaseRequest) -> web.Response:
        """A node whose database is down is still ready: it serves from memory."""
        if request.path == "/readyz":
            if self._service.closing.is_set():
                return web.Response(status=503, text="stopping\n")
            if request.protocol not in self._connections.open:
                return web.Response(status=503, text="too many connections\n")
        return web.Response(text="ok\n")

    def metrics(self) -> web.Response:
        headers = {"Content-Type": "text/plain; version=0.0.4; charset=utf-8"}
        return web.Response(body=generate_latest(self._registry), headers=headers)

    def collect(self) -> Iterator[Metric]:
        yield from self._calls()
        catalog, connections = self._service.catalog, self._connections
        websockets = sum(isinstance(protocol, WebSocket) for protocol in connections.open)
        now = GaugeMetricFamily("wsserver_connections", "Open now.", labels=["transport"])
        now.add_metric(["websocket"], websockets)
        now.add_metric(["http"], len(connections.open) - websockets)
        yield now
        dropped = CounterMetricFamily(
            "wsserver_dropped_connections", "Refused, or cut off.", labels=["reason"]
        )
        for reason, count in connections.dropped.items():
            dropped.add_metric([reason], count)
        yield dropped
        yield GaugeMetricFamily("wsserver_tasks", "Of the event loop.", len(asyncio.all_tasks()))
        snapshot = catalog.snapshot
        yield GaugeMetricFamily("wsserver_revision", "The revision served.", snapshot.revision)
        yield GaugeMetricFamily("wsserver_prompts", "In production.", len(catalog.listed()))
        errors = sum(problem.severity == "error" for problem in snapshot.problems)
        yield GaugeMetricFamily("wsserver_file_errors", "Errors in the folder.", errors)
        if (is_up := catalog.source.is_reachable) is not None:
            yield GaugeMetricFamily("wsserver_store_up", "1 if it answers.", is_up)
            is_saved = self._service.node.why_unsaved() is None
            meaning = "1 if the store took this node's last counts and outcomes."
            yield GaugeMetricFamily("wsserver_figures_saved", meaning, is_saved)
        if self._service.webhooks.senders:
            yield from self._webhooks(snapshot.revision)

    def _webhooks(self, revision: int) -> Iterator[Metric]:
        deliveries = CounterMetricFamily(
            "wsserver_webhook_deliveries", "Events that this node delivered.", labels=["webhook"]
        )
        failures = CounterMetricFamily(
            "wsserver_webhook_failures", "This node's posts that failed.", labels=["webhook"]
        )
        behind = GaugeMetricFamily(
            "wsserver_webhook_revisions_behind", "That no node has delivered.", labels=["webhook"]
        )
        for sender in self._service.webhooks.senders:
            deliveries.add_metric([sender.name], sender.deliveries)
            failures.add_metric([sender.name], sender.failures)
            behind.add_metric([sender.name], sender.revisions_behind(revision))
        yield from (deliveries, failures, behind)

    def _calls(self) -> Iterator[Metric]:
        metrics = self._service.metrics
        calls = CounterMetricFamily("wsserver_calls", "Batch members too.", labels=["method"])
        seconds = HistogramMetricFamily(
            "wsserver_call_seconds", "From a decoded call to its reply.", labels=["method"]
        )
        for method, timings in metrics.timings.items():
            calls.add_metric([method], sum(timings.counts))
            buckets = zip([*map(str, BOUNDS), "+Inf"], accumulate(timings.counts), strict=True)
            seconds.add_metric([method], list(buckets), timings.seconds)
        errors = CounterMetricFamily("wsserver_errors", "Failed calls.", labels=["method", "code"])
        for (method, code), count in metrics.errors.items():
            errors.add_metric([method, str(code)], count)
        yield from (calls, seconds, errors)
