"""The same as `reidtools train`."""

import sys

from reidtools.cli import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
