"""A training step as a CUDA graph. These models are so small that launching their kernels takes longer than running."""

from collections.abc import Callable

import torch
from torch import Tensor

Step = Callable[[Tensor, Tensor], Tensor]


class Replayed:
    """The first batch of each shape runs as usual, the second is recorded, and the rest replay that."""

    def __init__(self, step: Step) -> None:
        self.step, self._stream = step, torch.cuda.Stream()
        self._graphs: dict[torch.Size, tuple[torch.cuda.CUDAGraph, list[Tensor], Tensor] | None] = {}

    def __call__(self, features: Tensor, targets: Tensor) -> Tensor:
        if features.shape not in self._graphs:
            self._graphs[features.shape] = None
            self._stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self._stream):  # libraries set up their workspaces for each stream
                result = self.step(features, targets)
            torch.cuda.current_stream().wait_stream(self._stream)
            return result
        if not (recorded := self._graphs[features.shape]):
            graph, inputs = torch.cuda.CUDAGraph(), [features.clone(), targets.clone()]
            with torch.cuda.graph(graph, stream=self._stream):
                recorded = self._graphs[features.shape] = graph, inputs, self.step(*inputs)
        graph, inputs, result = recorded
        for place, given in zip(inputs, (features, targets), strict=True):
            place.copy_(given)
        graph.replay()
        return result
