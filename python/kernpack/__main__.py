"""Runs the kernpack program that the wheel holds."""

import os
import sys

from kernpack._build import PROGRAM, program_environment


def main() -> None:
    os.execve(PROGRAM, [PROGRAM, *sys.argv[1:]], program_environment())


if __name__ == "__main__":
    main()
