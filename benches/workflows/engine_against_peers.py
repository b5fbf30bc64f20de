"""Times one graph of 361 trivial commands in labsweep, Snakemake and DVC.

One command copies a small file, and each of 180 points copies that twice in a row. Each tool is
timed as a whole process with two jobs, where it has jobs: cold, and then with nothing changed.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

POINTS = 180
COPY = "type: command, apply: [cp, input.csv, output.csv]"
EXPERIMENT = f"""sweep: {{point: {{from: 1, to: {POINTS}}}}}
nodes:
  raw: {{type: load, path: raw.csv, as: table, values: [a, b]}}
  shared: {{{COPY}, input: raw}}
  first: {{{COPY}, input: shared, params: {{first: $point}}}}
  second: {{{COPY}, input: first, params: {{second: $point}}}}
"""
SNAKEFILE = f"""rule all:
    input: expand("second{{point}}.csv", point=range({POINTS}))
rule shared:
    input: "raw.csv"
    output: "shared.csv"
    shell: "cp {{input}} {{output}}"
rule first:
    input: "shared.csv"
    output: "first{{point}}.csv"
    shell: "cp {{input}} {{output}}"
rule second:
    input: "first{{point}}.csv"
    output: "second{{point}}.csv"
    shell: "cp {{input}} {{output}}"
"""


def stages() -> str:
    copies = [("raw", "shared")]
    for point in range(POINTS):
        copies += [("shared", f"first{point}"), (f"first{point}", f"second{point}")]
    listed = {
        to: {
            "cmd": f"cp {of}.csv {to}.csv",
            "deps": [f"{of}.csv"],
            "outs": [f"{to}.csv"],
        }
        for of, to in copies
    }
    return json.dumps({"stages": listed})


def timed(command: list[str], folder: str) -> float:
    started = time.perf_counter()
    quiet = {**os.environ, "DVC_NO_ANALYTICS": "1", "DVC_TEST": "1"}
    subprocess.run(command, cwd=folder, env=quiet, capture_output=True, check=True)
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--labsweep", required=True, type=os.path.abspath)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--dvc-rounds", type=int, default=1, help="each takes minutes")
    options = parser.parse_args()
    tools = {
        "labsweep": ("e.yaml", EXPERIMENT, [options.labsweep, "run", "e.yaml", "-j2"]),
        "Snakemake": (
            "Snakefile",
            SNAKEFILE,
            ["snakemake", "--cores=2", "--quiet", "all"],
        ),
        "DVC": ("dvc.yaml", stages(), ["dvc", "repro", "--quiet"]),
    }
    for at in range(options.rounds):
        for name, (file, text, command) in tools.items():
            if name == "DVC" and at >= options.dvc_rounds:
                continue
            with tempfile.TemporaryDirectory() as folder:
                Path(folder, "raw.csv").write_text("a,b\n1.5,2\n3.5,4\n")
                Path(folder, file).write_text(text)
                if name == "DVC":
                    timed(["dvc", "init", "--no-scm"], folder)
                cold, again = timed(command, folder), timed(command, folder)
                print(
                    f"{name:10}{cold:9.3f} s cold{again:9.3f} s unchanged", flush=True
                )


if __name__ == "__main__":
    main()
