"""Runs the kernpack program that the wheel holds."""

import os
import sys

from kernpack._build import PROGRAM


def main() -> None:
    os.execv(PROGRAM, [PROGRAM, *sys.argv[1:]])


if __name__ == "__main__":
    main()
