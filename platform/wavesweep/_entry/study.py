"""`python -m platform.study` is `wavesweep study`."""

import sys

from wavesweep.cli.main import main

if __name__ == "__main__":
    main(["study", *sys.argv[1:]])
