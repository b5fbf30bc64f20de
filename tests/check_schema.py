"""Checks `labsweep schema`, read from stdin, with an independent JSON Schema validator."""

import json
import sys
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator, validators
from ruamel.yaml import YAML


def network(model: object) -> Any:
    return {"nodes": {"net": {"type": "train", "task": "$task", "model": model}}}


def main() -> None:
    schema = json.load(sys.stdin)
    kind = validators.validator_for(schema, default=Draft202012Validator)
    kind.check_schema(schema)
    validator = kind(schema)

    examples = sorted((Path(__file__).parents[1] / "experiments").rglob("*.yaml"))
    assert examples
    for path in examples:
        # As an editor reads it: YAML 1.2, in which `on` is a word, with keys as text.
        experiment = json.loads(json.dumps(YAML(typ="safe", pure=True).load(path)))
        errors = validator.iter_errors(experiment)
        places = [error.json_path for error in errors]
        assert not places, f"{path}: {places}"

    assert validator.is_valid(network("gru"))
    assert validator.is_valid(network({"type": "lstm", "hidden": "$size.units"}))
    assert not validator.is_valid(network({"type": "lstm", "hidden": "many"}))
    assert not validator.is_valid(network({"type": "lstm", "hiden": 3}))
    assert not validator.is_valid({"nodes": {"net": {"type": "trian"}}})


if __name__ == "__main__":
    main()
