"""Make `python -m platform.study` work without hiding the standard `platform` module. `wavesweep.pth` imports this."""

import platform
from pathlib import Path

platform.__path__ = [str(Path(__file__).parent / "_entry")]
