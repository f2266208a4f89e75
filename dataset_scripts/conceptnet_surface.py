"""Writes ConceptNet as sentences. `--help` lists the options."""

import sys

from kbart.cli import main

if __name__ == "__main__":
    sys.exit(main(["build", "conceptnet-surface", *sys.argv[1:]]))
