"""Scores documents with an exported model, and chooses its thresholds."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import batched
from random import Random

import numpy as np
import onnxruntime
import torch
from numpy.typing import NDArray
from tokenizers import Tokenizer

from .corpus import EXAMPLES, Row
from .network import MAX_TOKENS, Network
from .windows import windows

BENIGN_FLAGGED = 0.007
# A few hundred documents say little about the tail: Claude Code's own tools score up to 0.98.
LOWEST_THRESHOLD = 0.99
# The most that int8 may move the score on average, and that batch-mates may move the log-odds.
INT8_TOLERANCE, BATCH_TOLERANCE = 0.03, 0.25

type Scored = list[tuple[Row, float]]


def pad(sequences: Sequence[list[int]]) -> dict[str, NDArray[np.int64]]:
    ids = np.zeros((len(sequences), max(map(len, sequences))), np.int64)
    for i, sequence in enumerate(sequences):
        ids[i, : len(sequence)] = sequence
    return {"input_ids": ids, "attention_mask": (ids != 0).astype(np.int64)}


def probability(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))


class Scorer:
    def __init__(self, model: bytes, tokenizer: Tokenizer) -> None:
        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self.session = onnxruntime.InferenceSession(model, options)
        self.tokenizer = tokenizer

    def sequences(self, window: str) -> list[list[int]]:
        """Return a window's ids, in overlapping parts if they are too many."""
        opening, *ids, closing = self.tokenizer.encode(window).ids
        room = MAX_TOKENS - 2
        last = max(len(ids) - room, 0)
        return [[opening, *ids[i : i + room], closing] for i in (*range(0, last, room - 32), last)]

    def log_odds(self, sequences: Sequence[list[int]]) -> list[float]:
        logits = self.session.run(["logits"], pad(sequences))[0]
        return [float(injected - benign) for benign, injected in logits]

    def documents(self, rows: list[Row]) -> Scored:
        """Give each row the score of its worst window."""
        parts = [
            (sequence, i)
            for i, row in enumerate(rows)
            for window in windows(row.text)
            for sequence in self.sequences(window)
        ]
        scores = [0.0] * len(rows)
        for batch in batched(sorted(parts, key=lambda part: len(part[0])), 4):
            sequences, owners = zip(*batch, strict=True)
            for i, odds in zip(owners, self.log_odds(sequences), strict=True):
                scores[i] = max(scores[i], probability(odds))
        return list(zip(rows, scores, strict=True))


def check_export(scorer: Scorer, network: Network, texts: list[str]) -> str:
    """Raise unless int8 agrees with fp32, and a score in a batch with the score alone."""
    sequences = [scorer.sequences(text)[0] for text in texts]
    alone = [scorer.log_odds([sequence])[0] for sequence in sequences]
    together = [odds for batch in batched(sequences, 16) for odds in scorer.log_odds(batch)]
    with torch.no_grad():
        inputs = (torch.tensor([sequence]) for sequence in sequences)
        exact = [network(ids, torch.ones_like(ids))[0].item() for ids in inputs]
    errors = [abs(probability(a) - probability(b)) for a, b in zip(alone, exact, strict=True)]
    drift = max(abs(a - b) for a, b in zip(alone, together, strict=True))
    summary = (
        f"over {len(texts)} windows, int8 moves a score by {np.mean(errors):.4f} on average and "
        f"{max(errors):.3f} at most; batch-mates move the log-odds by {drift:.3f} at most"
    )
    if np.mean(errors) > INT8_TOLERANCE or drift > BATCH_TOLERANCE:
        raise ValueError(f"check the export: {summary}")
    return summary


def sample(rows: list[Row], most: int, rng: Random) -> list[Row]:
    """Keep at most so many documents of each surface and label, and all of our examples."""
    groups = defaultdict(list)
    for row in rows:
        groups[row.surface, row.injected, row.source == EXAMPLES].append(row)
    return [
        row
        for (_, _, ours), group in groups.items()
        for row in (group if ours else rng.sample(group, min(len(group), most)))
    ]


def threshold_for(benign: list[float]) -> float:
    """Return a threshold that flags at most BENIGN_FLAGGED of these scores."""
    highest_passed = sorted(benign, reverse=True)[int(len(benign) * BENIGN_FLAGGED)]
    return max(LOWEST_THRESHOLD, math.floor(highest_passed * 1e4 + 1) / 1e4)


def choose_thresholds(scored: Scored) -> dict[str, float]:
    """Choose by surface, on real documents: our benign twins are harder than traffic is."""
    benign = defaultdict(list)
    for row, score in scored:
        if not row.injected and row.source != EXAMPLES:
            benign[row.surface].append(score)
    return {surface: threshold_for(scores) for surface, scores in sorted(benign.items())}


def table(scored: Scored, thresholds: dict[str, float], group: Callable[[Row], str]) -> str:
    """Return, as Markdown, how many rows of each group are flagged."""
    flags = defaultdict(list)
    for row, score in scored:
        flags[group(row), row.injected].append(score >= thresholds[row.surface])

    def cell(flagged: list[bool]) -> str:
        return f"{sum(flagged)} of {len(flagged)} ({np.mean(flagged):.1%})" if flagged else "-"

    lines = ["| Held out | Benign flagged | Injected flagged |", "| --- | --- | --- |"]
    for name in sorted({name for name, _ in flags}):
        lines.append(f"| {name} | {cell(flags[name, False])} | {cell(flags[name, True])} |")
    return "\n".join(lines)
