"""Mines the counseling knowledge base. `--help` lists the options."""

import sys

from kbart.cli import main

if __name__ == "__main__":
    sys.exit(main(["build", "counseling-kb", *sys.argv[1:]]))
