"""CPU time as a ratio to what GPGPU-Sim 4.2 took. docs/reference/speed.md has the method."""
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from runs import ROOT, Run, predict, run, table

CARD, TARGET, REPEATS = "v100", 1000, 5


@dataclass
class Cost:
    seconds: float  # of CPU
    mib: float


@dataclass
class Program:
    """One of validation/programs/src, and what it took under GPGPU-Sim."""
    name: str
    smaller: dict[str, str]  # text of the source, and what replaces it
    cost: Cost
    kernel_us: float


LAUNCHES = {"saxpy-1048576": Cost(140, 736), "sgemm_tiled-256": Cost(199, 760)}
PROGRAMS = [
    Program("bfs_frontier", {"n = 500000, reach = 12000": "n = 30000, reach = 2000"},
            Cost(310, 374), 252),
    Program("stream_cipher", {"WORDS = 4 << 20": "WORDS = 4 << 16",
                              "SAMPLE = 1 << 17": "SAMPLE = 1 << 13",
                              "1 << 14, 1 << 18, 1 << 21": "1 << 12, 1 << 14, 1 << 17"},
            Cost(283, 875), 59),
    Program("nbody_slab", {"N = 6144": "N = 768", "STEPS = 6": "STEPS = 2"},
            Cost(234, 306), 250),
]


def median_run(runs: list[Run]) -> Run:
    return sorted(runs, key=lambda one: one.seconds)[len(runs) // 2]


def shown(cost: Cost | Run) -> str:
    return f"{cost.seconds:.3g} s, {cost.mib:.0f} MiB"


def launches(binary: Path) -> str:
    rows = []
    for name, theirs in LAUNCHES.items():
        ours = median_run([predict(binary, name, "--full", "--cache", "uploaded", gpu=CARD)
                           for _ in range(REPEATS)])
        rows.append([f"`{name}`", shown(theirs), shown(ours),
                     f"{theirs.seconds / ours.seconds:.0f}"])
    return table(["one launch", "GPGPU-Sim", "`predict --full`", "times less CPU"], rows)


def architecture() -> str:
    """CUDA 13 has no sm_70. The PTX of its oldest then takes the built-in lowering."""
    known = subprocess.run(["nvcc", "--list-gpu-code"], stdout=subprocess.PIPE, text=True,
                           check=True).stdout.split()
    return "sm_70" if "sm_70" in known else "sm_75"


def build_smaller(program: Program, folder: Path) -> Path:
    text = (ROOT / f"validation/programs/src/{program.name}.cu").read_text()
    for old, new in program.smaller.items():
        if text.count(old) != 1:
            sys.exit(f"{program.name}.cu must hold `{old}` once, as when GPGPU-Sim ran it")
        text = text.replace(old, new)
    source, built = folder / f"{program.name}.cu", folder / program.name
    source.write_text(text)
    subprocess.run(["nvcc", "-O2", "-std=c++17", f"-arch={architecture()}", "-cudart", "shared",
                    "-Wno-deprecated-gpu-targets", source, "-o", built], check=True)
    return built


def run_program(binary: Path, built: Path, cache: Path) -> Run:
    """Each program checks its own results, and fails if they are wrong."""
    return run("env", f"WARPTIME_CACHE={cache}", binary, "run", built, "--gpu", CARD,
               "--threads", "1", "--output", "-", stderr=subprocess.DEVNULL)


def program_row(binary: Path, program: Program, folder: Path) -> list[str]:
    built = build_smaller(program, folder)
    caches = [folder / f"{program.name}-cache-{repeat}" for repeat in range(REPEATS)]
    first = median_run([run_program(binary, built, cache) for cache in caches])
    again = median_run([run_program(binary, built, cache) for cache in caches])
    ratios = [f"**{program.cost.seconds / one.seconds:.0f}**" for one in (first, again)]
    return [f"`{program.name}`", shown(program.cost), shown(first), shown(again),
            "; ".join(ratios), str(TARGET),
            f"{program.kernel_us:.0f}; {first.result['kernel_us']:.0f}"]


def against_gpgpu_sim(binary: Path) -> str:
    if not shutil.which("nvcc"):
        return ""
    with tempfile.TemporaryDirectory() as folder:
        rows = [program_row(binary, program, Path(folder)) for program in PROGRAMS]
    head = ["whole program", "GPGPU-Sim", "`run`, first", "`run`, again",
            "times less CPU: first; again", "target", "kernels, us: GPGPU-Sim; `run`"]
    return "\n".join([table(head, rows), f"warptime ran the programs as built for "
                      f"`{architecture()}`.\n", launches(binary)])
