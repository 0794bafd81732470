"""The training loop. A run resumed from its checkpoint ends as an unbroken one does."""

import logging
import time
from dataclasses import astuple, dataclass
from pathlib import Path
from random import Random

import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.nn.utils.rnn import pad_sequence

from .network import MAX_TOKENS, Network
from .sampler import Sampler
from .windows import Window

BATCH = 24
ROUND = 20  # batches drawn together, sorted by length, and followed by a checkpoint
PEAK_RATE, LAYER_DECAY = 1.6e-4, 0.85
WARM_STEPS, COOL_SHARE = 40, 0.45
TOKEN_LOSS = 0.5
DROPPED = 0.08  # of the tokens in half of the windows, so that no one word decides
MISTAKE, REPLAYED = 0.3, 0.12  # the score at which a benign window comes back; their top share

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Item:
    window: Window
    ids: list[int]
    labels: list[float]


def encode(window: Window, tokenizer: Tokenizer, rng: Random) -> Item:
    """Tokenize a window, cropped around what was placed in it."""
    encoding = tokenizer.encode(window.text)
    opening, *ids, closing = encoding.ids
    inside = [window.start <= start < window.end for start, _ in encoding.offsets[1:-1]]
    dropped = rng.choice([0, DROPPED])
    kept = [pair for pair in zip(ids, inside, strict=True) if rng.random() >= dropped]
    room = MAX_TOKENS - 2
    if len(kept) > room:
        marked = [i for i, (_, placed) in enumerate(kept) if placed]
        low, high = sorted((marked[-1] + 1 - room, marked[0])) if marked else (0, len(kept) - room)
        first = min(max(rng.randint(low, high), 0), len(kept) - room)
        kept = kept[first : first + room]
    labels = [float(placed and window.injected) for _, placed in kept]
    return Item(window, [opening, *(token for token, _ in kept), closing], [0, *labels, 0])


def loss_of(network: Network, batch: list[Item], bf16: bool) -> tuple[Tensor, list[float]]:
    """Return a batch's loss, and each window's score."""
    ids = pad_sequence([torch.tensor(item.ids) for item in batch], batch_first=True)
    labels = pad_sequence([torch.tensor(item.labels).float() for item in batch], batch_first=True)
    mask = ids.ne(0).long()
    with torch.autocast("cpu", torch.bfloat16, enabled=bf16):
        passages, tokens = network(ids, mask)
    loss = cross_entropy(passages, torch.tensor([float(item.window.injected) for item in batch]))
    token_loss = cross_entropy(tokens, labels, mask.float(), reduction="sum") / mask.sum()
    return loss + TOKEN_LOSS * token_loss, passages.detach().sigmoid().tolist()


def new_optimiser(network: Network) -> torch.optim.Optimizer:
    """Lower layers learn more slowly, to keep what the base model knows."""
    parts = [network.head, *reversed(network.bert.encoder.layer)]
    groups = [
        {"params": list(part.parameters()), "peak": PEAK_RATE * LAYER_DECAY**depth}
        for depth, part in enumerate(parts)
    ]
    groups[0]["peak"] = 5 * PEAK_RATE
    return torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)


def train(
    sampler: Sampler, tokenizer: Tokenizer, *, steps: int, seed: int, bf16: bool, checkpoint: Path
) -> Network:
    torch.manual_seed(seed)
    rng, network = Random(seed), Network()
    optimiser = new_optimiser(network)
    step = 0
    mistakes: list[Window] = []
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        network.load_state_dict(saved["network"])
        optimiser.load_state_dict(saved["optimiser"])
        rng.setstate(saved["rng"])
        step, mistakes = saved["step"], [Window(*fields) for fields in saved["mistakes"]]
        log.info("resuming %s at step %d", checkpoint, step)

    while step < steps:
        began, size = time.monotonic(), min(ROUND, steps - step) * BATCH
        drawn = rng.sample(mistakes, min(len(mistakes) // 12, int(size * REPLAYED)))
        mistakes = [window for window in mistakes if window not in drawn]
        drawn += [sampler.draw(rng) for _ in range(size - len(drawn))]
        items = sorted((encode(w, tokenizer, rng) for w in drawn), key=lambda item: len(item.ids))
        batches = [items[i : i + BATCH] for i in range(0, size, BATCH)]
        rng.shuffle(batches)
        total = 0.0
        for batch in batches:
            pace = min((step + 1) / WARM_STEPS, 1, (steps - step) / (COOL_SHARE * steps))
            for group in optimiser.param_groups:
                group["lr"] = group["peak"] * pace
            loss, scores = loss_of(network, batch, bf16)
            torch.autograd.backward(loss)
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
            optimiser.zero_grad()
            step, total = step + 1, total + loss.item()
            mistakes += [
                item.window
                for item, score in zip(batch, scores, strict=True)
                if score > MISTAKE and not item.window.injected and step > 2 * WARM_STEPS
            ]
        state = {
            "network": network.state_dict(),
            "optimiser": optimiser.state_dict(),
            "rng": rng.getstate(),
            "step": step,
            "mistakes": [astuple(window) for window in mistakes],
        }
        torch.save(state, partial := checkpoint.with_suffix(".partial"))
        partial.replace(checkpoint)
        rate = sum(len(item.ids) for item in items) / (time.monotonic() - began)
        log.info("step %d of %d: loss %.3f, %.0f tokens/s", step, steps, total / len(batches), rate)
    network.eval()
    return network
