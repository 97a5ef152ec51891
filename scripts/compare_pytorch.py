#!/usr/bin/env python3
"""Times PyTorch beside gpusweep's tuned CUDA kernels, on the same card and in the same way.

    scripts/compare_pytorch.py build/gpusweep OUT

Writes gpusweep's runs under OUT, and OUT/pytorch.json. PyTorch is needed for this script only.
"""

import json
import statistics
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

SAMPLES = 30
SIZES = "2^20,2^24,2^28"
SWEEPS = {
    "streams": ["multiply", "norm", "--axis", f"n={SIZES}"],
    "gram": ["gram", "--axis", "n=500", "--axis", "k=150000"],
}
TYPES = {"f32": torch.float32, "f64": torch.float64}


def median_seconds(call: Callable[[], Any]) -> float:
    """Cold caches, the work queued behind a hold, and device events: the method of docs/method.md."""
    eviction = torch.zeros(2**27, device="cuda")
    start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    samples: list[float] = []
    for _ in range(SAMPLES + 1):
        eviction.sum()
        torch.cuda._sleep(1_000_000)
        start.record()
        call()
        stop.record()
        stop.synchronize()
        samples.append(start.elapsed_time(stop) / 1e3)
    return statistics.median(samples[1:])


def time_pytorch(record: dict[str, Any]) -> float:
    """The same case on uniform data, checked against PyTorch's own f64 so that a lower precision cannot win."""
    params, dtype = record["params"], TYPES[record["precision"]]
    shape = (params["n"], params["k"]) if record["workload"] == "gram" else (params["n"],)
    a, b = (torch.empty(shape, dtype=dtype, device="cuda").uniform_(-1, 1) for _ in range(2))
    operations: dict[str, Callable[[Any, Any], Any]] = {
        "multiply": torch.mul,
        "norm": lambda x, _: torch.linalg.vector_norm(x),
        "gram": lambda x, _: x @ x.T,
    }
    operation = operations[record["workload"]]
    expected = operation(a.double(), b.double())
    if not (operation(a, b) - expected).norm() <= 1e-5 * expected.norm():
        sys.exit(f"PyTorch's {record['workload']} is not accurate in {record['precision']}")
    return median_seconds(lambda: operation(a, b))


def main(program: str, out: Path) -> None:
    card = str(torch.cuda.get_device_properties(0).uuid)
    records: list[dict[str, Any]] = []
    for name, sweep in SWEEPS.items():
        options = ["--backend", "cuda", "--variant", "tuned", "--device", card, "--out", str(out / name)]
        subprocess.run([program, "run", *sweep, *options], check=True, stdout=subprocess.DEVNULL)
        records += map(json.loads, (out / name / "results.jsonl").read_text().splitlines())
    rows = []
    for record in records:
        if record["status"] != "ok":
            sys.exit(f"gpusweep's {record['workload']} ended as {record['status']}")
        ours, theirs = record["time"]["median_s"], time_pytorch(record)
        row = {key: record[key] for key in ("workload", "precision", "params")}
        rows.append(row | {"tuned_s": ours, "pytorch_s": theirs, "speed_up": theirs / ours})
        print(f"{record['workload']:9}{record['precision']} n={record['params']['n']:<11}", end="")
        print(f"tuned {ours * 1e6:8.1f} us   PyTorch {theirs * 1e6:8.1f} us   {theirs / ours:.3f}x")
    summary = {"pytorch": torch.__version__, "device": torch.cuda.get_device_name(0), "cases": rows}
    (out / "pytorch.json").write_text(json.dumps(summary, indent=1) + "\n")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(sys.argv[1], Path(sys.argv[2]))
