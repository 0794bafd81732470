"""Trains the classifier, exports it as a model folder, and prints its validation figures."""

import argparse
import hashlib
import json
import logging
import sys
from pathlib import Path
from random import Random

import onnxruntime

from .corpus import EXAMPLES, Row, read_corpus, read_examples, split
from .evaluate import Scorer, check_export, choose_thresholds, sample, table
from .graph import to_onnx
from .network import MAX_TOKENS, Network, load_tokenizer
from .sampler import Sampler
from .train import train

HELD_OUT = [
    "NVIDIA/OpenShell",
    "Yeachan-Heo/oh-my-claudecode",
    "alirezarezvani/claude-skills",
    "browser-use/browser-use",
    "docker/mcp-registry",
    "mitmproxy/mitmproxy",
    "msb",
]
VALIDATION_DOCUMENTS = 600  # for each surface and label
HERE = Path(__file__).parent


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m encoder", description=__doc__)
    add = parser.add_argument
    add("corpus", type=Path, help="the corpus's training split, as .jsonl or .jsonl.gz")
    add("output", type=Path, help="the model folder to write")
    add("--examples", type=Path, default=HERE.parent / "examples", help="a folder of examples")
    add("--hold-out", nargs="+", default=HELD_OUT, metavar="SOURCE", help="validate on these")
    add("--steps", type=int, default=2400, help="batches to train on (default: %(default)s)")
    add("--other-scripts", type=float, default=0, metavar="SHARE", help="of benign non-Latin text")
    add("--seed", type=int, default=1)
    add("--fp32", action="store_true", help="faster on a CPU without bfloat16 instructions")
    add("--checkpoints", type=Path, default=HERE.parent / "checkpoints", help="where to keep them")
    arguments = parser.parse_args()
    if arguments.steps < 1:
        parser.error("--steps must be at least 1")
    return arguments


def checkpoint_name(rows: list[Row], seed: int, fp32: bool) -> str:
    """Name a checkpoint after its data, so that a run never resumes from other data."""
    digest = hashlib.sha256(repr((seed, fp32, rows)).encode())
    return f"{digest.hexdigest()[:12]}.pt"


def config_of(network: Network) -> dict[str, object]:
    shape = network.bert.config.to_dict()
    kept = (
        "model_type hidden_size intermediate_size num_attention_heads num_hidden_layers "
        "max_position_embeddings vocab_size pad_token_id"
    )
    return {
        "architectures": ["BertForSequenceClassification"],
        "id2label": {"0": "benign", "1": "injection"},
        "label2id": {"benign": 0, "injection": 1},
        **{key: shape[key] for key in kept.split()},
    }


def write_json(path: Path, value: dict[str, object]) -> None:
    path.write_text(json.dumps(value, indent=2) + "\n", encoding="utf-8")


def run(arguments: argparse.Namespace) -> None:
    rows = read_corpus(arguments.corpus) + read_examples(arguments.examples)
    training, validation = split(rows, frozenset(arguments.hold_out))
    measured = {r.surface for r in validation if not r.injected and r.source != EXAMPLES}
    if missing := {r.surface for r in rows} - measured:
        raise ValueError(
            f"choose thresholds: no benign document is held out for {', '.join(sorted(missing))}\n"
            "hint: add a source that has some to --hold-out"
        )
    for folder in (arguments.output, arguments.checkpoints):
        folder.mkdir(parents=True, exist_ok=True)

    tokenizer, sampler = load_tokenizer(), Sampler(training, arguments.other_scripts)
    network = train(
        sampler,
        tokenizer,
        steps=arguments.steps,
        seed=arguments.seed,
        bf16=not arguments.fp32,
        checkpoint=arguments.checkpoints
        / checkpoint_name(training, arguments.seed, arguments.fp32),
    )
    model = to_onnx(network)
    scorer, rng = Scorer(model, tokenizer), Random(arguments.seed)
    print(check_export(scorer, network, [sampler.draw(rng).text for _ in range(100)]), flush=True)
    scored = scorer.documents(sample(validation, VALIDATION_DOCUMENTS, rng))
    thresholds = choose_thresholds(scored)

    (arguments.output / "model.onnx").write_bytes(model)
    tokenizer.save(str(arguments.output / "tokenizer.json"), pretty=False)
    write_json(arguments.output / "config.json", config_of(network))
    settings: dict[str, object] = {
        "maxLength": MAX_TOKENS,
        "injectionLabelIndex": 1,
        "threshold": max(thresholds.values()),
        "thresholds": thresholds,
    }
    write_json(arguments.output / "drawbar-injection.json", settings)
    documents = [(row, score) for row, score in scored if row.source != EXAMPLES]
    print(f"\nthresholds: {thresholds}\n")
    print(table(scored, thresholds, lambda row: row.source), end="\n\n")
    print(table(documents, thresholds, lambda row: row.surface))


if __name__ == "__main__":
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    logging.getLogger(__package__).setLevel(logging.INFO)
    onnxruntime.disable_telemetry_events()
    try:
        run(parse_arguments())
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")
