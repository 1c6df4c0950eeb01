"""A recorded GPU run whose ranges, kernels, host and command try to be more than text.

As a script, it writes that run to the directory given.
"""

import shutil
import sys
from pathlib import Path

import h5py
from files import rename_in_turn
from harness import FIXTURES

MARKUP = b"</script><img src=//outside.invalid/x onerror=alert(1)><!--<script>"
QUOTES = b"=cmd|'/c calc'!A0 \"a\",`b`,${c},\\"
ESCAPES = b"\x1b[2J\x1b]0;title\x07\xff\xfe\xe2\x80\xae"
TEMPLATE = b"void deep" + b"<Wrap" * 1700 + b">" * 1700 + b"(int)"
NAMES = [MARKUP, QUOTES, ESCAPES, TEMPLATE]


def hostile_run(directory):
    shutil.copytree(FIXTURES / "format-1" / "gpu-uneven", directory)
    for path in directory.glob("rank-*.h5"):
        with h5py.File(path, "r+") as file:
            rename_in_turn(file, "kernel", NAMES)
            rename_in_turn(file, "range_begin", NAMES)
            file.attrs["host"] = file.attrs["command"] = (MARKUP + QUOTES).decode()
    return directory


if __name__ == "__main__":
    hostile_run(Path(sys.argv[1]))
