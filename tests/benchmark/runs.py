"""Runs warptime, and tells what that cost."""
import csv
import json
import os
import platform
import re
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
GPU = "h100-sxm"


@dataclass
class Run:
    result: dict[str, Any]
    seconds: float  # of CPU
    elapsed_seconds: float
    mib: float


def run(*command: str | Path, stderr: int | None = None) -> Run:
    with tempfile.TemporaryFile() as out:
        started = time.monotonic()
        child = subprocess.Popen([*command, "--format", "json"], stdout=out, stderr=stderr)
        _, status, usage = os.wait4(child.pid, 0)
        elapsed_seconds = time.monotonic() - started
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            raise subprocess.CalledProcessError(child.returncode, command)
        out.seek(0)
        return Run(json.load(out), usage.ru_utime + usage.ru_stime, elapsed_seconds,
                   usage.ru_maxrss / 1024)


def predict(binary: Path, *words: str, gpu: str = GPU, threads: int = 1) -> Run:
    return run(binary, "predict", *words, "--gpu", gpu, "--threads", str(threads), "--no-toolchain")


def reference_instructions() -> dict[str, int]:
    """The warp instructions of each reference launch, as the card counted them."""
    lines = (ROOT / "validation/measured" / f"{GPU}.csv").read_text().splitlines()
    return {row["case"]: int(row["inst_executed"])
            for row in csv.DictReader(line for line in lines if not line.startswith("#"))}


def table(head: list[str], rows: list[list[str]]) -> str:
    return "".join(f"| {' | '.join(line)} |\n" for line in [head, ["---"] * len(head), *rows])


def cores() -> int:
    return len(os.sched_getaffinity(0))


def machine() -> str:
    path = Path("/proc/cpuinfo")
    facts = path.read_text() if path.exists() else ""
    model = re.search(r"model name\s*: (.+)", facts)
    vectors = " with AVX-512" if "avx512bw" in facts else " with AVX2" if "avx2" in facts else ""
    return f"{model[1] if model else platform.machine()}{vectors}, {cores()} cores"
