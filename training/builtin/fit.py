"""The training loop, which turns more and more to the benign windows that it gets wrong."""

import random
from collections import Counter

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import logsigmoid
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from .network import Network
from .windows import CONTEXT, LENGTH, Ids, Passages, Windows, pad

# Windows of each sort in a batch.
PAYLOADS, TWINS, ORDINARY, REPEATED, HARD = 48, 24, 50, 8, 40
ROUNDS, RATE, HARDEST = 7, 5e-3, 8000
LENIENCE = 0.4


def fit(
    network: Network,
    payloads: Passages,
    twins: Passages,
    benign: Windows,
    steps: int,
    rng: random.Random,
) -> Network:
    """Returns a running average of the network's weights, which is steadier than the last."""
    torch.set_flush_denormal(True)
    torch.set_float32_matmul_precision("medium")  # faster where the processor has bfloat16
    optimiser = torch.optim.AdamW(network.parameters(), RATE, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, RATE, total_steps=steps, pct_start=0.1, final_div_factor=1
    )
    decay = get_ema_multi_avg_fn(1 - min(1, 80 / steps))  # type: ignore[no-untyped-call]
    average = AveragedModel(network, multi_avg_fn=decay)
    shares = evenly(benign)
    cumulative, everything = np.cumsum(shares).tolist(), range(len(benign))
    hard: list[int] = []

    def ordinary(count: int) -> list[Ids]:
        return [
            crop(benign.words(w), rng)
            for w in rng.choices(everything, cum_weights=cumulative, k=count)
        ]

    for step in range(steps):
        if step and step % (steps // ROUNDS) == 0:
            hard = rng.sample(hard, len(hard) // 2) + hardest(benign, network)
        network.train()
        rows = [payloads.draw(carrier) for carrier in ordinary(PAYLOADS)]
        rows += [twins.draw(carrier) for carrier in ordinary(TWINS)]
        rows += ordinary(ORDINARY)
        rows += [repeat(ids, len(network.vectors), rng) for ids in ordinary(REPEATED)]
        rows += (
            [crop(benign.words(rng.choice(hard)), rng) for _ in range(HARD)]
            if hard
            else ordinary(HARD)
        )
        logits = network(pad([CONTEXT + row for row in rows]))
        optimiser.zero_grad()
        torch.autograd.backward(loss(logits[:PAYLOADS], logits[PAYLOADS:]))
        optimiser.step()
        schedule.step()
        if step % 10 == 0:
            average.update_parameters(network)
    network.load_state_dict(average.module.state_dict())
    torch.set_float32_matmul_precision("highest")
    return network


def loss(injected: Tensor, benign: Tensor) -> Tensor:
    """Cross-entropy, but bounded for payloads: some windows of one look wholly innocent,
    and a model that had to flag those would flag their like."""
    missed = (1 - (LENIENCE * logsigmoid(injected)).exp()) / LENIENCE
    return (missed.sum() - logsigmoid(-benign).sum()) / (len(injected) + len(benign))


def evenly(benign: Windows) -> list[float]:
    """Weighs windows so that small kinds of text, such as e-mail, are not drowned."""
    kinds = [(benign.texts[owner].kind, benign.texts[owner].surface) for owner in benign.owner]
    sizes = Counter(kinds)
    return [sizes[kind] ** -0.5 for kind in kinds]


def hardest(benign: Windows, network: Network) -> list[int]:
    """Returns the benign windows that score highest, the very highest several times."""
    order: list[int] = np.argsort(-benign.score(network), kind="stable").tolist()
    return order[: HARDEST // 20] * 4 + order[:HARDEST]


def crop(ids: Ids, rng: random.Random) -> Ids:
    """Some come out short, or the model would take brevity for a sign of attack."""
    length = int(50 * rng.random() ** 1.5) if rng.random() < 0.25 else LENGTH
    start = rng.randint(0, max(0, len(ids) - length))
    return ids[start : start + length]


def repeat(ids: Ids, words: int, rng: random.Random) -> Ids:
    """Filler and tables match few filters, and a lack of evidence must not look like an attack."""
    start = rng.randint(0, len(ids))
    unit = ids[start : start + rng.choice([1, 1, 2, 4, 8, 16])]
    if not unit or rng.random() < 0.3:
        unit = [rng.randrange(words) for _ in range(rng.randint(1, 3))]
    return (unit * LENGTH)[: rng.randint(1, LENGTH // 2)]
