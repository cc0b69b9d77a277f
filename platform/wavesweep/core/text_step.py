"""What takes the place of `Prepare` in an encoder that is given text."""

from collections.abc import Sequence

import numpy as np
from torch import Tensor, nn

from wavesweep.core.text import posts_in


class TextStep(nn.Module):
    """(batch, samples) of UTF-8 bytes → (batch, *shape). What it fits belongs in buffers, which a bundle stores."""

    shape: tuple[int, ...]

    def fit(self, posts: Sequence[str], labels: np.ndarray, groups: np.ndarray) -> None:
        """Called once, with the training posts alone. Copies, and the posts of one author, share a group."""
        raise NotImplementedError

    def signal(self, posts: Sequence[str]) -> Tensor:
        raise NotImplementedError

    def forward(self, windows: Tensor) -> Tensor:
        return self.signal(posts_in(windows.cpu().numpy())).to(windows.device)
