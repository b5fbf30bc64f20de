"""Successive halving against the whole grid on bsa-kinetics, and the time of one prediction.

Each search has an empty cache, and its time is the processor time of the whole process.
"""

import csv
import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

EXPERIMENTS = Path(__file__).parents[2] / "experiments"
SEARCH = """
params: {search: grid}
sweep:
  cell: [lstm, gru]
  hidden: [12, 24, 48]
  rate: [0.0003, 0.001, 0.003, 0.01, 0.03]
  batch: [16, 64]
nodes:
  raw: {type: load, path: %s, layout: rows, target: Concentration, group: none}
  parts: {type: split, input: raw, parts: {train: 0.6, validation: 0.2, test: 0.2}}
  scaled: {type: normalize, input: parts, per: dataset}
  net:
    type: train
    input: scaled
    task: classification
    model: {type: $cell, hidden: $hidden}
    optimizer: {type: adam, learning_rate: $rate}
    clip: 1
    batch_size: $batch
    epochs: 54
  scores: {type: evaluate, input: net, metrics: accuracy}
  best: {type: select, input: scores, over: [cell, hidden, rate, batch], search: $search}
  results: {type: table, input: best, kind: scores}
"""


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def search(binary: Path, data: Path, kind: str, seed: int) -> tuple[float, float]:
    """The winner's test accuracy, and the seconds taken."""
    with tempfile.TemporaryDirectory() as folder:
        curves = data / "bsa-kinetics" / "ExperimentalTrainingSet.csv"
        Path(folder, "e.yaml").write_text(SEARCH % json.dumps(str(curves)))
        sets = [f"--set=search={kind}", f"--set=seed={seed}"]
        before = processor_seconds()
        command = [str(binary), "run", "e.yaml", "--out=out", *sets]
        subprocess.run(command, cwd=folder, capture_output=True, check=True)
        with Path(folder, "out", "results.csv").open() as table:
            accuracy = float(next(csv.DictReader(table))["Accuracy"])
        return accuracy, processor_seconds() - before


def predict(binary: Path) -> None:
    data = EXPERIMENTS / "aptasensor" / "data"
    with tempfile.TemporaryDirectory() as folder:
        run = [str(binary), "run", str(EXPERIMENTS / "search" / "quick.yaml")]
        places = [f"--out={folder}/out", f"--cache={folder}/cache"]
        subprocess.run([*run, *places], capture_output=True, check=True)
        command = [str(binary), "predict", f"{folder}/out/model.lsmodel"]
        command += [str(data / "device01.csv"), f"--set=steps={data}/additions.csv"]
        times = []
        for _ in range(50):
            start = time.perf_counter()
            subprocess.run(command, capture_output=True, check=True)
            times.append(1000 * (time.perf_counter() - start))
    print(f"predict one recording: {statistics.median(times):.1f} ms, the median of 50")


def main() -> None:
    binary, data = (Path(it).resolve() for it in sys.argv[1:3])
    predict(binary)
    results = {
        kind: [search(binary, data, kind, seed) for seed in range(1, 6)]
        for kind in ("halving", "grid")
    }
    for kind, runs in results.items():
        scores, seconds = zip(*runs, strict=True)
        spread = f"{statistics.mean(scores):.3f} ± {statistics.stdev(scores):.3f}"
        each = " ".join(f"{score:.3f}" for score in scores)
        print(f"{kind:8} test accuracy {spread} ({each}), {sum(seconds):.0f} s")


if __name__ == "__main__":
    main()
