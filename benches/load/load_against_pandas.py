"""Times loading in labsweep against `pandas.read_csv`, on simulated files.

`labsweep inspect` reads the files into a dataset in memory, which is the work that pandas does.
`labsweep run` with an empty cache also hashes the files, and hashes and stores the dataset. Both
are timed as whole processes, and pandas without starting Python or importing.
Each round runs every reader once, and the ratios are medians over rounds.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

# Columns, and the keys of the `load` node.
LARGE = {
    "spectra": (1000, "layout: rows, target: label"),
    "table": (50, "target: label"),
    "recording": (8, "layout: files, time: time"),
}
POINTS = 300
ENGINES = ("c", "pyarrow")


def write_large(path: Path, columns: int, megabytes: int) -> None:
    import numpy as np

    rng = np.random.default_rng(1)
    is_recording = path.stem == "recording"
    block = rng.normal(0, 100, (2_000_000 // columns, columns)).tolist()
    rows = [",".join(f"{value:.7g}" for value in row) for row in block]
    with path.open("w") as out:
        names = ",".join(f"c{at}" for at in range(columns))
        size, count = out.write(f"{'time' if is_recording else 'label'},{names}\n"), 0
        while size < megabytes * 1e6:
            first = f"{count / 1000:.3f}" if is_recording else f"class{count % 5}"
            size += out.write(f"{first},{rows[count % len(rows)]}\n")
            count += 1


def write_small(folder: Path, count: int) -> None:
    import numpy as np

    rng = np.random.default_rng(1)
    folder.mkdir()
    for at in range(count):
        rows = (
            f"{step / 2},{it:.6f}\n" for step, it in enumerate(rng.normal(size=POINTS))
        )
        (folder / f"{at}.csv").write_text("time,current\n" + "".join(rows))


def read_with_pandas(path: Path, engine: str) -> None:
    """Prints the seconds taken and the number of values."""
    import pandas as pd
    import pyarrow.csv  # noqa: F401

    paths = sorted(path.iterdir()) if path.is_dir() else [path]
    start = time.perf_counter()
    frames = [pd.read_csv(it, engine=engine) for it in paths]
    seconds = time.perf_counter() - start
    print(seconds, sum(len(it) * (it.shape[1] - ("label" in it)) for it in frames))


def call(command: list[str]) -> tuple[float, float, str]:
    """The seconds, the peak memory in bytes, and the output of a process."""
    start = time.perf_counter()
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        output = (
            process.communicate()[0]
            if process.stdout is None
            else process.stdout.read()
        )
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(output)
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return time.perf_counter() - start, peak, output


def warm(data: Path) -> None:
    """Brings the files into the page cache, so that no reader waits for the disk."""
    for path in data.iterdir() if data.is_dir() else [data]:
        with path.open("rb") as file:
            while file.read(1 << 20):
                pass


def compare(name: str, data: Path, keys: str, options: argparse.Namespace) -> None:
    experiment, cache = data.with_suffix(".yaml"), data.with_name("cache")
    pattern = f"{data.name}/*.csv" if data.is_dir() else data.name
    experiment.write_text(f"nodes:\n  data: {{type: load, path: {pattern}, {keys}}}\n")
    stated = [f"--set={key.replace(': ', '=')}" for key in keys.split(", ")]
    commands = {
        "inspect": [options.labsweep, "inspect", str(data.parent / pattern), *stated],
        **{it: [sys.executable, __file__, "--pandas", str(data), it] for it in ENGINES},
        "run": [options.labsweep, "run", str(experiment), "--cache", str(cache)],
    }
    times: dict[str, list[float]] = {reader: [] for reader in commands}
    peaks, values = [], 0
    for _ in range(options.rounds):
        for reader, command in commands.items():
            warm(data)
            seconds, peak, output = call(command)
            if reader in ENGINES:
                seconds, values = float(output.split()[-2]), int(output.split()[-1])
            else:
                peaks.append(peak)
            times[reader].append(seconds)
        shutil.rmtree(cache)
    cells = [name]
    for reader, seconds_each in times.items():
        ratio = statistics.median(
            a / b for a, b in zip(seconds_each, times["inspect"], strict=True)
        )
        cells.append(f"{statistics.median(seconds_each):.2f} s")
        cells[-1] += f" ({ratio:.1f}x)" if reader in ENGINES else ""
    cells += [f"{values * 8 / 1e6:.0f} MB", f"{max(peaks) / 1e6:.0f} MB"]
    print("| " + " | ".join(cells) + " |", flush=True)


def main() -> None:
    # The work is done in other processes, as a child's peak memory starts at its parent's.
    match sys.argv[1:]:
        case ["--pandas", path, engine]:
            return read_with_pandas(Path(path), engine)
        case ["--large", path, columns, megabytes]:
            return write_large(Path(path), int(columns), int(megabytes))
        case ["--small", path, count]:
            return write_small(Path(path), int(count))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--labsweep", required=True)
    parser.add_argument(
        "--folder", type=Path, required=True, help="keeps the simulated files"
    )
    parser.add_argument("--megabytes", type=int, default=500)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("cases", nargs="*", default=[*LARGE, "1000", "10000"])
    options = parser.parse_args()
    print(
        "| Input | `inspect` | pandas, C | pandas, pyarrow | `run` | Values | labsweep's peak |"
    )
    print("|---|---|---|---|---|---|---|")
    folder = options.folder / str(options.megabytes)
    folder.mkdir(parents=True, exist_ok=True)
    for case in options.cases:
        if case in LARGE:
            data, (width, keys) = folder / f"{case}.csv", LARGE[case]
            name = f"{options.megabytes} MB {case}, {width} columns"
            write = ["--large", str(data), str(width), str(options.megabytes)]
        else:
            data, keys = folder / f"files{case}", "layout: files, time: time"
            name, write = (
                f"{int(case):,} files of {POINTS} rows",
                ["--small", str(data), case],
            )
        if not data.exists():
            call([sys.executable, __file__, *write])
        compare(name, data, keys, options)


if __name__ == "__main__":
    main()
