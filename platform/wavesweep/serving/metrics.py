"""Prometheus metrics. No label holds anything that a client chose, so there are boundedly many."""

import time
from collections.abc import Callable, Collection, Iterator, Mapping

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wavesweep.serving.served import Served

BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)


class Metrics(Collector):
    def __init__(self, models: Mapping[str, Served], unloadable: Callable[[], Collection[object]]) -> None:
        self.models, self.unloadable, self.registry = models, unloadable, CollectorRegistry()
        labels = ["model", "endpoint"]
        self.requests = Counter("wavesweep_requests", "Requests.", [*labels, "status"], registry=self.registry)
        self.seconds = Histogram(
            "wavesweep_request_seconds", "Time to answer.", labels, registry=self.registry, buckets=BUCKETS
        )
        ProcessCollector(registry=self.registry)
        self.registry.register(self)

    def collect(self) -> Iterator[Metric]:
        versions = GaugeMetricFamily("wavesweep_model_version", "The version that is served.", labels=["model"])
        waiting = GaugeMetricFamily("wavesweep_waiting", "Requests in a half's queue.", labels=["model", "half"])
        batches = CounterMetricFamily("wavesweep_batches", "Batches sent to a half.", labels=["model", "half"])
        items = CounterMetricFamily("wavesweep_batched", "Requests in those batches.", labels=["model", "half"])
        for name, model in list(self.models.items()):
            versions.add_metric([name], model.release.version)
            for half, batcher in model.halves.items():
                waiting.add_metric([name, half], len(batcher.waiting))
                batches.add_metric([name, half], batcher.batches)
                items.add_metric([name, half], batcher.items)
        yield from (versions, waiting, batches, items)
        yield GaugeMetricFamily("wavesweep_unloadable", "Champions that could not be loaded.", len(self.unloadable()))

    def around(self, app: ASGIApp) -> ASGIApp:
        async def counted(scope: Scope, receive: Receive, send: Send) -> None:
            start = time.perf_counter()

            async def note(message: Message) -> None:
                if message["type"] == "http.response.start" and (name := scope.get("path_params", {}).get("name")):
                    labels = name if name in self.models else "", scope["endpoint"].__name__
                    self.requests.labels(*labels, message["status"]).inc()
                    self.seconds.labels(*labels).observe(time.perf_counter() - start)
                await send(message)

            await app(scope, receive, note)

        return counted
