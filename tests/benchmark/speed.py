#!/usr/bin/env python3
"""Measure warptime's speed, memory and sampling error. docs/reference/speed.md has the method."""
import argparse
import gzip
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from gpgpu_sim import against_gpgpu_sim
from ratios import against_one_thread, against_release
from runs import GPU, ROOT, Run, cores, machine, predict, reference_instructions, run, table

RATE_INSTRUCTIONS = range(10**6, 10**8 + 1)
MOST_FULL_INSTRUCTIONS = 2 * 10**8
SAXPY_COUNT, SGEMM_SIZE = 10 * 2**26, 8192
HUGE_LAUNCHES = {
    f"`saxpy` of {SAXPY_COUNT:,} floats": [
        "saxpy-67108864", "--grid", str(SAXPY_COUNT // 256),
        *["--arg", f"f32[{SAXPY_COUNT}]=rand(0,1)"] * 2,
        "--arg", "f32:0.5", "--arg", f"i32:{SAXPY_COUNT}"],
    f"`sgemm_tiled` at n = {SGEMM_SIZE}": [
        "sgemm_tiled-2048", "--grid", f"{SGEMM_SIZE // 16},{SGEMM_SIZE // 16}",
        *["--arg", f"f32[{SGEMM_SIZE**2}]=rand(0,1)"] * 3, "--arg", f"i32:{SGEMM_SIZE}"],
}
IRREGULAR_SEEDS = "0:300"


def predict_each(binary: Path, names: list[str], jobs: int, *words: str) -> dict[str, Run]:
    with ThreadPoolExecutor(jobs) as pool:
        return dict(zip(names, pool.map(lambda name: predict(binary, name, *words), names)))


def answers(binary: Path, sampled: dict[str, Run]) -> str:
    slowest = max(sampled, key=lambda name: sampled[name].seconds)
    largest = max(sampled, key=lambda name: sampled[name].mib)
    shown = {f"slowest, `{slowest}`": sampled[slowest], f"largest, `{largest}`": sampled[largest]}
    shown |= {title: predict(binary, *words) for title, words in HUGE_LAUNCHES.items()}
    median = [f"median of {len(sampled)} reference launches",
              f"{statistics.median(one.seconds for one in sampled.values()):.2f}",
              f"{statistics.median(one.mib for one in sampled.values()):.0f}"]
    rows = [[title, f"{one.seconds:.2f}", f"{one.mib:.0f}"] for title, one in shown.items()]
    return table(["launch", "CPU seconds", "peak MiB"], [median, *rows])


def full_rate(full: dict[str, Run], instructions: dict[str, int]) -> str:
    rates = {name: instructions[name] / one.seconds for name, one in full.items()
             if instructions[name] in RATE_INSTRUCTIONS}
    slowest, fastest = min(rates, key=rates.__getitem__), max(rates, key=rates.__getitem__)
    shown = {f"geometric mean of {len(rates)}": statistics.geometric_mean(rates.values()),
             f"slowest, `{slowest}`": rates[slowest], f"fastest, `{fastest}`": rates[fastest]}
    return table(["launches of 1 to 100 million warp instructions", "million a CPU second"],
                 [[title, f"{rate / 1e6:.2f}"] for title, rate in shown.items()])


def sampling_error(sampled: dict[str, Run], full: dict[str, Run]) -> str:
    truth = {name: one.result["duration_us"] for name, one in full.items()}
    errors = {name: abs(sampled[name].result["duration_us"] / truth[name] - 1) for name in full}
    intervals = {name: interval for name in full
                 if (interval := sampled[name].result.get("sampling"))}
    held = sum(one["low_us"] <= truth[name] <= one["high_us"] for name, one in intervals.items())
    worst = max(errors, key=errors.__getitem__)
    rows = [[f"mean difference, all {len(errors)}", f"{statistics.mean(errors.values()):.2%}"],
            [f"worst difference, `{worst}`", f"{errors[worst]:.1%}"]]
    if intervals:
        rows += [[f"mean difference, the {len(intervals)} that are sampled",
                  f"{statistics.mean(errors[name] for name in intervals):.2%}"],
                 ["intervals that hold the full result", f"{held} of {len(intervals)}"]]
    return table(["launches up to 200 million warp instructions", ""], rows)


def irregular_launches(binary: Path, jobs: int, kept: Path | None) -> str:
    """A missed target is a figure like any other, so the script's status is not looked at."""
    script = ROOT / "tests/sampling/compare.py"
    done = subprocess.run([script, binary, "--seeds", IRREGULAR_SEEDS, "--jobs", str(jobs),
                           *(["--keep", str(kept)] if kept else [])],
                          stdout=subprocess.PIPE, text=True)
    summary = done.stdout.rpartition("\n\n")[2]
    return f"```\n{summary}```\n"


def loading(binary: Path) -> str:
    """A listing is made longer by repeating its kernels under new names."""
    packed = ROOT / "workloads/reference/sm_90/collective.sass.gz"
    listing = gzip.decompress(packed.read_bytes()).decode()
    start = listing.index("//---")
    kernels = re.findall(r"(?m)^\.text\.(\w+):", listing)
    names = re.compile(rf"\b({'|'.join(kernels)}|L_(?:x_)?\d+)\b")
    rows = []
    for copies in 1, 10, 100:
        with tempfile.NamedTemporaryFile("w", suffix=".sass") as file:
            file.write(listing)
            for copy in range(1, copies):
                file.write(names.sub(rf"\1_{copy}", listing[start:]))
            file.flush()
            one = run(binary, "occupancy", file.name, "--kernel", kernels[0], "--gpu", GPU,
                      "--block", "256")
            rows.append([str(copies * len(kernels)), f"{file.tell() / 2**20:.1f}",
                         f"{one.seconds:.3f}", f"{one.mib:.0f}"])
    return table(["kernels", "MiB of text", "CPU seconds", "peak MiB"], rows)


def reference_launches(build: Path, jobs: int) -> str:
    binary, instructions = build / "warptime", reference_instructions()
    sampled = predict_each(binary, list(instructions), jobs)
    modest = [name for name, count in instructions.items() if count <= MOST_FULL_INSTRUCTIONS]
    full = predict_each(binary, modest, jobs, "--full")
    (build / "speed.csv").write_text("case,mode,instructions,duration_us,seconds,mib\n" + "".join(
        f"{name},{mode},{instructions[name]},{one.result['duration_us']},{one.seconds:.3f},"
        f"{one.mib:.0f}\n" for mode, runs in (("default", sampled), ("full", full))
        for name, one in runs.items()))
    return "\n".join([answers(binary, sampled), full_rate(full, instructions),
                      sampling_error(sampled, full)])


def output_of(script: str, *words: str | Path) -> str:
    return subprocess.run([ROOT / script, *words], stdout=subprocess.PIPE, text=True,
                          check=True).stdout


def whole_programs(binary: Path) -> str:
    if not shutil.which("nvcc"):
        return ""
    scores = output_of("validation/programs/score.py", binary)
    seconds = {name: float(cell)
               for name, cell in re.findall(r"(?m)^\| (`\w+`) .* ([\d.]+) \|$", scores)}
    slowest = max(seconds, key=seconds.__getitem__)
    return table(["program", "seconds", "target"],
                 [[f"median of {len(seconds)}", f"**{statistics.median(seconds.values()):.1f}**",
                   "3"], [f"slowest, {slowest}", f"{seconds[slowest]:.1f}", ""]])


def scaling(build: Path) -> str:
    subprocess.run(["cmake", "--build", build, "--target", "run_load"], stdout=subprocess.DEVNULL,
                   check=True)
    return (table(["a program's", "count: CPU time, peak memory", "ten times as many"], []) +
            output_of("tests/run/scaling.py", build))


def rewrite(page: Path, section: str, figures: str) -> None:
    start, end = f"<!-- {section} -->\n", f"<!-- end of {section} -->\n"
    before, rest = page.read_text().split(start)
    draft = page.with_suffix(".part")
    draft.write_text(before + start + figures + end + rest.split(end)[1])
    draft.replace(page)


def main() -> None:
    sections: dict[str, Callable[[], str]] = {
        "release": lambda: against_release(build),
        "threads": lambda: against_one_thread(build),
        "programs": lambda: whole_programs(binary),
        "scaling": lambda: scaling(build),
        "gpgpu-sim": lambda: against_gpgpu_sim(binary),
        "launches": lambda: reference_launches(build, options.jobs),
        "irregular": lambda: irregular_launches(binary, options.jobs, options.keep),
        "loading": lambda: loading(binary),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder that holds warptime")
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(sections)}; default: all")
    parser.add_argument("--page", type=Path, help="replace their figures in this Markdown file")
    parser.add_argument("--jobs", type=int, default=cores(),
                        help="runs at a time, in launches and irregular")
    parser.add_argument("--keep", type=Path, help="reuse the generated launches' full results "
                        "from this folder; empty it when the timing model changes")
    options = parser.parse_args()
    if unknown := [name for name in options.sections if name not in sections]:
        parser.error(f"there is no section {unknown[0]}; choose from {', '.join(sections)}")
    build: Path = options.build.resolve()
    binary = build / "warptime"

    for name in options.sections or sections:
        tables = sections[name]()
        figures = f"{tables}\nMeasured on: {machine()}.\n"
        print(f"## {name}\n\n{figures}" if tables else f"{name} needs nvcc, so it is left out",
              flush=True)
        if tables and options.page:
            rewrite(options.page, name, figures)


if __name__ == "__main__":
    try:
        main()
    except (subprocess.CalledProcessError, OSError) as error:
        sys.exit(str(error))
