#!/usr/bin/env python3
"""Measures how fast --input reads, and in how much memory. Prints a Markdown table.

Each file repeats one block of seeded random rows. gpusweep is asked for more elements than the file has, so it
reads and hashes all of it and then stops, before any device is opened.
"""

import argparse
import gzip
import os
import random
import re
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

COLUMNS = 10
BLOCK_ROWS = 10_000
BLOCK_VALUES = COLUMNS * BLOCK_ROWS


@dataclass
class Form:
    name: str
    block: bytes
    header: Callable[[int], bytes] = lambda rows: b""
    gzipped: bool = False


def text_block(cell: Callable[[], str], delimiter: str = ",", first: str = "", columns: int = COLUMNS) -> bytes:
    rows = (delimiter.join(cell() for _ in range(columns)) for _ in range(BLOCK_VALUES // columns))
    return "".join(f"{first}{row}\n" for row in rows).encode()


def npy_header(fortran_order: bool, rows: int) -> bytes:
    text = f"{{'descr': '<f8', 'fortran_order': {fortran_order}, 'shape': ({rows}, {COLUMNS}), }}".ljust(117) + "\n"
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(text)) + text.encode()


def forms() -> list[Form]:
    draw = random.Random(1)
    plain = text_block(lambda: f"{draw.gauss(0, 100):.6f}")
    doubles = struct.pack(f"<{BLOCK_VALUES}d", *(draw.random() for _ in range(BLOCK_VALUES)))
    return [
        Form("CSV, 6 decimals", plain),
        Form("CSV, 19 digits", text_block(lambda: f"{draw.gauss(0, 1):.18e}")),
        Form("CSV, integers to 999", text_block(lambda: str(draw.randrange(1000)))),
        Form("CSV, 0 and 1", text_block(lambda: str(draw.randrange(2)))),
        Form("CSV, a date and a price", text_block(lambda: f"{draw.uniform(10, 200):.2f}", ",", "2020-01-31,", 1)),
        Form(
            "dates, semicolons, decimal commas",
            text_block(lambda: f"{draw.gauss(0, 100):.2f}".replace(".", ","), ";", "31.01.2020;"),
        ),
        Form("CSV, 6 decimals, gzipped", plain, gzipped=True),
        Form(".npy, C order", doubles, partial(npy_header, False)),
        Form(".npy, Fortran order", doubles, partial(npy_header, True)),
        Form(
            "Matrix Market array",
            plain.replace(b",", b"\n"),
            lambda rows: f"%%MatrixMarket matrix array real general\n{rows} {COLUMNS}\n".encode(),
        ),
    ]


def read_once(program: str, file: Path, values: int) -> tuple[float, float, int]:
    """Seconds of processor time, seconds on the clock, and the peak of resident bytes."""
    command = [program, "run", "norm", "--input", str(file), "--axis", f"n={values + 1}"]
    started = time.perf_counter()
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as child:
        said = child.stderr.read() if child.stderr else ""
        usage = os.wait4(child.pid, 0)[2]
    if not re.search(f"more than the input's {values}\\b", said):
        sys.exit(f"the file was not read whole: {said}")
    return usage.ru_utime + usage.ru_stime, time.perf_counter() - started, usage.ru_maxrss * 1024


def measure(program: str, form: Form, megabytes: int, repeats: int, file: Path) -> str:
    blocks = max(1, round(megabytes * 1e6 / len(form.block)))
    stored = gzip.compress(form.block) if form.gzipped else form.block
    with file.open("wb") as stream:
        stream.write(form.header(blocks * BLOCK_ROWS))
        stream.writelines(stored for _ in range(blocks))
    runs = [read_once(program, file, blocks * BLOCK_VALUES) for _ in range(repeats)]
    processor, clock, peak = min(run[0] for run in runs), min(run[1] for run in runs), max(run[2] for run in runs)
    size, array = blocks * len(form.block) / 1e6, blocks * BLOCK_VALUES * 8
    return (
        f"| {form.name} | {size:.0f} | {processor:.2f} | {clock:.2f} | {size / processor:.0f} "
        f"| {array / 1e6:.0f} | {peak / array:.2f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default=str(Path(__file__).parent.parent / "build/gpusweep"))
    parser.add_argument("--megabytes", type=int, nargs="+", default=[100, 1000], help="sizes before any gzip")
    parser.add_argument("--repeats", type=int, default=3, help="the fastest counts")
    parser.add_argument("--only", default="", help="a part of the names of the forms to measure")
    given = parser.parse_args()
    print("| File | MB | CPU s | Clock s | MB per CPU s | Array MB | Peak memory / array |")
    print("| --- " * 7 + "|")
    with tempfile.TemporaryDirectory() as folder:
        for form in forms():
            for megabytes in given.megabytes if given.only in form.name else []:
                print(measure(given.program, form, megabytes, given.repeats, Path(folder) / "input"), flush=True)


if __name__ == "__main__":
    main()
