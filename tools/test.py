"""The same as `reidtools test`."""

import sys

from reidtools.cli import main

if __name__ == "__main__":
    main(["test", *sys.argv[1:]])
