"""Times the engine through the binary: large plans, quick refusals and signals."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CAP_MEMORY = ["sh", "-c", 'ulimit -v 976562 && exec "$@"', "sh"]  # 1 GB
NOISE = "raw: {type: simulate, signal: {type: noise, samples: %d, length: %d}}"


def sweep(axes: list[str], train: str, samples: int = 8, length: int = 4) -> str:
    return f"""sweep: {{{", ".join(axes)}}}
nodes:
  {NOISE % (samples, length)}
  parts: {{type: split, input: raw, parts: {{test: 0.25}}}}
  net: {{type: train, input: parts, task: classification, {train}}}
  scores: {{type: evaluate, input: net}}
  results: {{type: table, input: scores, formats: csv}}
"""


def grid(points: int) -> str:
    axes = [f"l2: {{from: 1, to: {points // 100}}}", "hidden: {from: 1, to: 100}"]
    return sweep(axes, "model: {type: mlp, hidden: $hidden}, l2: $l2, epochs: 1")


class Bench:
    def __init__(self, binary: Path, folder: Path) -> None:
        self.binary = binary
        self.folder = folder

    def start(self, command: str, text: str, capped: bool) -> subprocess.Popen[bytes]:
        (self.folder / "e.yaml").write_text(text)
        return subprocess.Popen(
            [*(CAP_MEMORY if capped else []), str(self.binary), command, "e.yaml"],
            cwd=self.folder,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )

    def finish(self, name: str, child: subprocess.Popen[bytes], code: int) -> None:
        started = time.perf_counter()
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - started
        if os.waitstatus_to_exitcode(status) != code:
            sys.exit(f"{name}: exit status {status}, not code {code}")
        print(f"{name:<44}{seconds:8.3f} s{usage.ru_maxrss / 1000:8.0f} MB", flush=True)

    def time(self, name: str, command: str, text: str, code: int = 0) -> None:
        self.finish(name, self.start(command, text, capped=code == 2), code)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(sys.argv[1]).resolve(), Path(folder))
        for points in (10_000, 100_000):
            bench.time(f"plan {points} points, empty cache", "plan", grid(points))
        for points in (10_000, 100_000):
            bench.time(f"run {points} points", "run", grid(points))
            bench.time(f"plan {points} points, all cached", "plan", grid(points))
            bench.time(f"run {points} points, all cached", "run", grid(points))

        axes = [f"{name}: {{from: 1, to: 1000}}" for name in ("a", "b", "c")]
        huge = sweep(axes, "model: {type: mlp, hidden: $a}, epochs: $b, l2: $c")
        bench.time("refuse 10^9 points, under a 1 GB cap", "run", huge, 2)
        levels = [f"  a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]" for n in range(1, 12)]
        bomb = "\n".join(["params:", "  a0: &a0 x", *levels, grid(100)])
        bench.time("refuse an alias bomb, likewise", "run", bomb, 2)
        wide = sweep([], "model: {type: lstm, hidden: 10000000}")
        bench.time("refuse hidden: 10000000, likewise", "run", wide, 2)

        model = "model: {type: lstm, hidden: 1000, bidirectional: true}, l2: $l2"
        for stop in (signal.SIGINT, signal.SIGTERM):
            child = bench.start("run", sweep(["l2: [0, 1]"], model, 40, 1000), False)
            time.sleep(4)
            child.send_signal(stop)
            bench.finish(f"stop two large trainings by {stop.name}", child, 130)


if __name__ == "__main__":
    main()
