"""`python -m greenwise` is the `greenwise` command."""

import os
import sys
from pathlib import Path

if __name__ == "__main__":
    program = str(Path(__file__).with_name("greenwise"))
    os.execv(program, [program, *sys.argv[1:]])
