"""Times t-SNE in labsweep and in scikit-learn, in turn, on the same samples and cores.

Both use their defaults, which agree: perplexity 30, 1,000 iterations, a start from principal
components, single precision. labsweep is timed as a whole process on an empty cache, reading the
samples and printing the map. scikit-learn is timed for `fit_transform` alone.
"""

import argparse
import csv
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.datasets import load_digits, make_classification
from sklearn.manifold import TSNE
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits

SHAPES = {
    "small": (150, 10),
    "wide": (594, 4096),
    "medium": (5000, 50),
    "large": (20_000, 20),
}
EXPERIMENT = """nodes:
  raw: {type: load, path: samples.npy, as: table}
  map: {type: tsne, input: raw}
"""


def samples_of(name: str) -> Any:
    if name == "digits":
        return load_digits().data.astype(np.float32)
    count, width = SHAPES[name]
    samples, _ = make_classification(
        count,
        width,
        n_informative=8,
        n_redundant=width // 5,
        n_classes=6,
        random_state=1,
    )
    return samples.astype(np.float32)


def by_labsweep(program: str, samples: Any, cores: int) -> tuple[float, Any]:
    with tempfile.TemporaryDirectory() as folder:
        np.save(Path(folder, "samples.npy"), samples)
        Path(folder, "e.yaml").write_text(EXPERIMENT)
        call = [program, "show", "e.yaml", "map", "--format", "csv", "-j", str(cores)]
        start = time.perf_counter()
        shown = subprocess.run(
            call, cwd=folder, check=True, capture_output=True, text=True
        )
        seconds = time.perf_counter() - start
    rows = list(csv.reader(shown.stdout.splitlines()))[1:]
    return seconds, np.array([row[-2:] for row in rows], dtype=float)


def by_scikit_learn(samples: Any, cores: int) -> tuple[float, Any]:
    with threadpool_limits(cores):
        start = time.perf_counter()
        points = TSNE(random_state=0, n_jobs=cores).fit_transform(samples)
        return time.perf_counter() - start, points


def recall(samples: Any, points: Any) -> float:
    """The share of each sample's ten nearest neighbours that are so on the map too."""
    true, seen = (
        NearestNeighbors(n_neighbors=10).fit(it).kneighbors()[1]
        for it in (samples, points)
    )
    return float((true[:, :, None] == seen[:, None, :]).any(axis=2).mean())


def main() -> None:
    names = ["digits", *SHAPES]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "inputs", nargs="*", help=f"some of {', '.join(names)}; by default all"
    )
    parser.add_argument("--labsweep", required=True, type=os.path.abspath)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--cores", type=int, default=os.cpu_count())
    given = parser.parse_args()
    print(
        "input | size | labsweep | scikit-learn | ratio in each round | neighbours kept by each"
    )
    for name in given.inputs or names:
        samples, ours, theirs = samples_of(name), [], []
        for _ in range(given.rounds):
            ours.append(by_labsweep(given.labsweep, samples, given.cores))
            theirs.append(by_scikit_learn(samples, given.cores))
        cells = [name, " × ".join(map(str, samples.shape))]
        cells += [
            f"{statistics.median(it[0] for it in runs):.3f} s"
            for runs in (ours, theirs)
        ]
        cells += [
            ", ".join(f"{b[0] / a[0]:.1f}" for a, b in zip(ours, theirs, strict=True))
        ]
        cells += [
            ", ".join(f"{recall(samples, runs[0][1]):.3f}" for runs in (ours, theirs))
        ]
        print(" | ".join(cells), flush=True)


if __name__ == "__main__":
    main()
