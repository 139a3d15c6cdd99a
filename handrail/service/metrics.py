"""What the service counts, for Prometheus. No label names a session, a key or an address."""

from collections.abc import Iterator
from contextlib import suppress

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from handrail.errors import HandrailError
from handrail.storage import escalations, notary
from handrail.storage.database import Database
from handrail.storage.desk import Answer, Desk

_SECONDS = (0.05, 0.1, 0.3, 1, 2, 5, 10, 20, 40, 80)


class Metrics:
    def __init__(self, desk: Desk) -> None:
        self.registry = registry = CollectorRegistry()
        self.requests = Counter(
            "handrail_requests", "HTTP requests.", ["method", "path", "status"], registry=registry
        )
        self._turns = Histogram(
            "handrail_turn_seconds",
            "From a message to its recorded reply.",
            ["route", "overloaded"],
            buckets=_SECONDS,
            registry=registry,
        )
        self._failures = Counter(
            "handrail_failures", "Turns in which a part broke.", ["part"], registry=registry
        )
        queue = Gauge("handrail_queue", "Turns that have or await the model.", registry=registry)
        queue.set_function(lambda: desk.dispatcher.for_model.length)
        registry.register(_OfTheLog(desk.store.database))
        ProcessCollector(registry=registry)

    def count(self, answer: Answer, seconds: float) -> None:
        overloaded = str(answer.exchange.circumstances.overloaded).lower()
        self._turns.labels(answer.turn.assessment.route.value, overloaded).observe(seconds)
        for part in answer.turn.reply.failures:
            self._failures.labels(part).inc()


class _OfTheLog(Collector):
    def __init__(self, database: Database) -> None:
        self._database = database

    def collect(self) -> Iterator[GaugeMetricFamily]:
        """The other figures are wanted most when the database is down."""
        found = []
        with suppress(HandrailError), self._database.reading() as connection:
            found = [
                ("escalations", "Waiting for review.", escalations.count_waiting(connection)),
                ("unsigned_records", "Under no checkpoint.", notary.unsigned_records(connection)),
            ]
        for name, meaning, value in [*found, ("database_up", "It can be read.", bool(found))]:
            yield GaugeMetricFamily(f"handrail_{name}", meaning, value)
