"""Speed as a ratio: against the release, and all cores against one."""
import functools
import math
import statistics
import subprocess
import sys
from pathlib import Path

from runs import ROOT, cores, predict, reference_instructions, table

RELEASE = "3ea64c9"
# Each kernel's launch is the one nearest to this many warp instructions, if one is near enough.
VALUES_INSTRUCTIONS, FULL_INSTRUCTIONS = 50e6, 5e6
FEWEST_INSTRUCTIONS, LONGEST_RATIO = 2e6, 3.2
# The quickest counts: a virtual machine's first use of a page can cost more than the work on it.
ROUNDS = 2
TENSOR_LAUNCHES = ["hgemm_wmma-2048", "mma_gemm-1024"]
# Long enough for many cores, and from those that wait on memory to those that only compute.
THREADED_LAUNCHES = {
    "--full": ["saxpy-4194304", "gather-1048576", "bitonic_block-262144", "sgemm_blocked-1024",
               "mandelbrot-b16x16"],
    "--checksums": ["stencil_2d-8192", "bitonic_block-b1024", "sgemm_tiled-2048"],
}


def build_release(folder: Path) -> Path:
    binary = folder / "build/warptime"
    if not binary.exists():
        folder.mkdir(exist_ok=True)
        archive = subprocess.run(["git", "-C", ROOT, "archive", RELEASE], stdout=subprocess.PIPE,
                                 check=True).stdout
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        for words in ["-S", ".", "-B", "build"], ["--build", "build", "-j", str(cores())]:
            subprocess.run(["cmake", *words], cwd=folder, stdout=subprocess.DEVNULL, check=True)
    return binary


def every_other_kernel(wanted_instructions: float) -> list[str]:
    instructions = reference_instructions()
    names = sorted((name for name, count in instructions.items()
                    if FEWEST_INSTRUCTIONS <= count <= LONGEST_RATIO * wanted_instructions),
                   key=lambda name: -abs(math.log(instructions[name] / wanted_instructions)))
    return sorted({name.partition("-")[0]: name for name in names}.values())[::2]


def ratio_row(title: str, ratios: dict[str, float], target: str) -> list[str]:
    ends = [f"{ratios[name]:.1f}, `{name}`"
            for name in (min(ratios, key=ratios.__getitem__), max(ratios, key=ratios.__getitem__))]
    return [title, str(len(ratios)), f"**{statistics.geometric_mean(ratios.values()):.2f}**",
            target, *ends]


def ratio_table(rows: list[list[str]]) -> str:
    return table(["times as fast", "launches", "geometric mean", "target", "least", "most"], rows)


def against_release(build: Path) -> str:
    binaries = build_release(build / "released"), build / "warptime"

    @functools.cache
    def seconds(name: str, *options: str) -> list[float]:
        rounds = [[predict(binary, name, *options).seconds for binary in binaries]
                  for _ in range(ROUNDS)]
        old, new = (min(times[build] for times in rounds) for build in range(2))
        print(name, *options, f"{old:.2f} s, now {new:.2f} s", file=sys.stderr)
        return [old, new]

    def ratios(names: list[str], option: str) -> dict[str, float]:
        return {name: seconds(name, option)[0] / seconds(name, option)[1] for name in names}

    def million_values_a_second(build: int) -> float:
        added = sum(seconds(name, "--checksums")[build] - seconds(name)[build] for name in computed)
        return sum(reference_instructions()[name] for name in computed) / added / 1e6

    computed = [name for name in every_other_kernel(VALUES_INSTRUCTIONS)
                if name not in TENSOR_LAUNCHES]
    old_rate, rate = map(million_values_a_second, range(2))
    return ratio_table([
        ratio_row("`--checksums`, reference kernels", ratios(computed, "--checksums"), "3"),
        ratio_row("`--checksums`, tensor kernels", ratios(TENSOR_LAUNCHES, "--checksums"), "15"),
        ratio_row("`--full`", ratios(every_other_kernel(FULL_INSTRUCTIONS), "--full"), "1.5"),
    ]) + (f"\nLess the prediction that comes with them, the first row's values come at {rate:.0f} "
          f"million warp instructions\na second in all, against {old_rate:.0f}: "
          f"**{rate / old_rate:.1f}** times as fast.\n")


def speed_up(binary: Path, name: str, option: str) -> float:
    rounds = [[predict(binary, name, option, threads=threads) for threads in (1, cores())]
              for _ in range(ROUNDS)]
    one, many = (min((runs[side] for runs in rounds), key=lambda run: run.elapsed_seconds)
                 for side in range(2))
    if many.result != one.result:
        sys.exit(f"{name} {option}: the answer depends on the number of threads")
    print(f"{name} {option}: {one.elapsed_seconds:.2f} s, on all cores "
          f"{many.elapsed_seconds:.2f} s", file=sys.stderr)
    return one.elapsed_seconds / many.elapsed_seconds


def against_one_thread(build: Path) -> str:
    targets = {("--checksums", 2): "1.8", ("--checksums", 16): "10", ("--full", 16): "4"}
    rows = []
    for option, names in THREADED_LAUNCHES.items():
        ratios = {name: speed_up(build / "warptime", name, option) for name in names}
        rows.append(ratio_row(f"`{option}`, {cores()} threads", ratios,
                              targets.get((option, cores()), "")))
    return ratio_table(rows)
