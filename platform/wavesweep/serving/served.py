"""One running version of a model. A request holds on to it, and so keeps that version across both hops."""

import asyncio
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import numpy as np

from wavesweep.bundle.prediction import Prediction
from wavesweep.serving.batcher import Batcher, Run
from wavesweep.serving.release import Release
from wavesweep.serving.settings import ServingSettings


class Served:
    def __init__(self, release: Release, runs: Mapping[str, Run], settings: ServingSettings) -> None:
        self.release, self.requests = release, 0
        # A lane more than there are replicas keeps each busy during a hop, and shows the autoscaler a backlog.
        self.halves = {name: Batcher(runs[name], each.most + 1, each.batch) for name, each in settings.halves.items()}

    @contextmanager
    def in_use(self) -> Iterator[None]:
        self.requests += 1
        try:
            yield
        finally:
            self.requests -= 1

    async def encode(self, content: bytes) -> np.ndarray:
        return await self.halves["encoder"].submit(content)

    async def classify(self, code: np.ndarray) -> Prediction:
        return await self.halves["classifier"].submit(code)

    async def predict(self, content: bytes) -> Prediction:
        return await self.classify(await self.encode(content))

    async def ready(self) -> None:
        """Returns once both halves answer."""
        await asyncio.gather(*(half.run([]) for half in self.halves.values()))
