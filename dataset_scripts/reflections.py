"""Writes the training examples. `--help` lists the options."""

import sys

from kbart.cli import main

if __name__ == "__main__":
    sys.exit(main(["build", "reflections", *sys.argv[1:]]))
