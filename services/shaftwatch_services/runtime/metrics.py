"""Prometheus metrics: those that every service has, and the means to add its own."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping

from fastapi import FastAPI, params
from fastapi.responses import Response
from prometheus_client import (
    CONTENT_TYPE_PLAIN_0_0_4,
    CollectorRegistry,
    Histogram,
    Metric,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

Values = float | Mapping[str, float]
_BUCKETS_S = (0.005, 0.025, 0.1, 0.5, 2.5, 10)


def _family(
    kind: type[GaugeMetricFamily | CounterMetricFamily],
    name: str,
    meaning: str,
    values: Values,
    label: str | None,
) -> Metric:
    family = kind(f"shaftwatch_{name}", meaning, labels=[label] if label else [])
    for key, value in values.items() if isinstance(values, Mapping) else [("", values)]:
        family.add_metric([key], value)
    return family


def gauge(name: str, meaning: str, values: Values, label: str | None = None) -> Metric:
    """One number or, with a `label`, a number for each of its values."""
    return _family(GaugeMetricFamily, name, meaning, values, label)


def counter(name: str, meaning: str, values: Values, label: str | None = None) -> Metric:
    return _family(CounterMetricFamily, name, meaning, values, label)


class _Measured(Collector):
    def __init__(self, measure: Callable[[], Iterable[Metric]]) -> None:
        self._measure = measure

    def collect(self) -> Iterator[Metric]:
        yield from self._measure()


class _Timing:
    def __init__(self, app: ASGIApp, durations: Histogram) -> None:
        self._app, self._durations = app, durations

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, status = time.perf_counter(), 500

        async def watched(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, watched)
        finally:
            # The route's pattern, never the path: a caller must not be able to make up series.
            route, method = scope.get("route"), scope["method"]
            known = isinstance(route, Route) and method in (route.methods or ())
            labels = (method, scope["route"].path) if known else ("", "")
            self._durations.labels(*labels, status).observe(time.perf_counter() - started)


def add_metrics(
    app: FastAPI, guard: params.Depends, measure: Callable[[], Iterable[Metric]]
) -> None:
    """Serve /metrics. `measure` is called at each scrape."""
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    registry.register(_Measured(measure))
    durations = Histogram(
        "shaftwatch_http_request_duration_seconds",
        "How long answers took.",
        ["method", "route", "status"],
        buckets=_BUCKETS_S,
        registry=registry,
    )
    app.add_middleware(_Timing, durations)

    @app.get("/metrics", tags=["service"], summary="For Prometheus", dependencies=[guard])
    def metrics() -> Response:
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)
