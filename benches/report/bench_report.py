"""Times building the tables, figure and report.html of a sweep of 10,000 points.

The sweep is trained once. Then each round changes the captions, so that `labsweep run`, timed as a
whole process, checks every cached task and makes the table, the figure and the report again.
pandas and Matplotlib make the same table and figure, and an HTML table of all points, from the
finished scores.csv. They are timed with and without starting Python and importing them.
"""

import argparse
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

EXPERIMENT = """name: bench
params: {caption: none}
repeats: 4
sweep:
  hidden: {from: 1, to: SIZES}
  l2: {from: 0.001, to: 0.01, step: 0.001}
  batch: [4, 8, 16, 32, 64]
nodes:
  raw: {type: load, path: data.csv, as: table, target: y, group: none, simulated: true}
  parts: {type: split, input: raw, parts: {test: 0.3}}
  net:
    type: train
    input: parts
    task: classification
    model: {type: mlp, hidden: [$hidden]}
    l2: $l2
    batch_size: $batch
    epochs: 1
  scores: {type: evaluate, input: net}
  results:
    type: table
    input: scores
    rows: [hidden, l2]
    columns: [metric, batch]
    caption: $caption
    formats: [csv, tex, html, xlsx]
  curves:
    type: plot
    input: scores
    where: {l2: 0.001}
    x: hidden
    series: batch
    caption: $caption
"""


def peer(folder: Path) -> None:
    import matplotlib

    matplotlib.use("Agg")
    import pandas as pd
    from matplotlib import pyplot

    start = time.perf_counter()
    scores = pd.read_csv(folder / "out/scores.csv")
    metrics = ["accuracy", "macro_f1"]
    grouped = scores.groupby(["hidden", "l2", "batch"])[metrics]
    mean, sd = grouped.mean(), grouped.std()
    table = (mean.map("{:.3f}".format) + " ± " + sd.map("{:.3f}".format)).unstack()
    table.to_csv(folder / "peer.csv")
    table.to_latex(folder / "peer.tex", longtable=True)
    table.to_html(folder / "peer.html")
    table.to_excel(folder / "peer.xlsx")
    figure, panels = pyplot.subplots(1, 2, figsize=(7.2, 2.7), layout="constrained")
    for panel, metric in zip(panels, metrics, strict=True):
        means, sds = (it[metric].xs(0.001, level="l2").unstack() for it in (mean, sd))
        for batch in means:
            panel.errorbar(
                means.index, means[batch], sds[batch], marker="o", label=batch
            )
        panel.set(xlabel="hidden", ylabel=metric)
    panels[0].legend()
    for extension in ("svg", "pdf", "png"):
        figure.savefig(folder / f"peer.{extension}", dpi=300)
    scores.to_html(folder / "peer-report.html")
    print(time.perf_counter() - start)


def timed(command: list[str], folder: Path) -> tuple[float, str]:
    start = time.perf_counter()
    done = subprocess.run(
        command, cwd=folder, check=True, capture_output=True, text=True
    )
    return time.perf_counter() - start, done.stdout


def compare(binary: str, folder: Path, sizes: int, rounds: int) -> None:
    rng = random.Random(0)
    rows = [
        f"{i % 2 + rng.gauss(0, 1)},{rng.gauss(0, 1)},{'ab'[i % 2]}" for i in range(60)
    ]
    (folder / "data.csv").write_text("\n".join(["u,v,y", *rows]))
    (folder / "e.yaml").write_text(EXPERIMENT.replace("SIZES", str(sizes)))
    run = [binary, "run", "e.yaml", "--json", "--out", "out"]
    timed(run, folder)
    ours, whole, inner = [], [], []
    for _ in range(rounds):
        seconds, counts = timed([*run, "--set", f"caption=At {time.time_ns()}"], folder)
        assert json.loads(counts)["ran"] == 2, (
            "only the table and the figure should run"
        )
        ours.append(seconds)
        seconds, printed = timed(
            [sys.executable, __file__, "--peer", str(folder)], folder
        )
        whole.append(seconds)
        inner.append(float(printed))
    print(f"{200 * sizes} points: labsweep {statistics.median(ours):.2f} s")
    for name, times in (("as a process", whole), ("after its imports", inner)):
        ratio = statistics.median(a / b for a, b in zip(times, ours, strict=True))
        print(
            f"  pandas and Matplotlib, {name}: {statistics.median(times):.2f} s, {ratio:.1f}x"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=Path("target/release/labsweep"))
    parser.add_argument("--points", type=int, nargs="+", default=[400, 10_000])
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--peer", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.peer:
        peer(options.peer)
        return
    for points in options.points:
        with tempfile.TemporaryDirectory() as folder:
            compare(
                str(options.binary.resolve()),
                Path(folder),
                points // 200,
                options.rounds,
            )


if __name__ == "__main__":
    main()
