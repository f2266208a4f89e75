"""`python train.py RECIPE [KEY=VALUE …]`, or the same after `accelerate launch`."""

import sys

from kbart.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
