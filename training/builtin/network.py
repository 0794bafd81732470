"""The network, and its file. internal/detect/learned runs the same sums in Go."""

import struct

import torch
from torch import Tensor, nn

from .vocabulary import UNKNOWN

WIDTH, SPAN, FILTERS, HIDDEN = 64, 4, 128, 32
SURFACES = ("tool_result", "rules", "tool_description")
OWN = 3  # how much faster those move than the other weights
PAD = -1
NOISE, DROPOUT, WORD_DROPOUT = 0.3, 0.2, 0.06


class Network(nn.Module):
    """Filters over SPAN words, the strongest match of each in a window, a hidden layer."""

    vectors: Tensor

    def __init__(self, vectors: Tensor, common: list[int]) -> None:
        super().__init__()
        self.register_buffer("vectors", vectors)
        self.blur = NOISE * torch.randn(4096, vectors.shape[1])
        # Words keep the teacher's vectors, and only one projection of them all is learned:
        # vectors trained word by word did worse on unseen sources.
        self.projection = nn.Parameter(torch.eye(vectors.shape[1], WIDTH))
        # The commonest are the exception, as the teacher hardly tells "you" from "I".
        self.own = nn.Embedding(len(common) + 1, WIDTH, padding_idx=0)
        nn.init.zeros_(self.own.weight)
        self.rank = torch.zeros(len(vectors), dtype=torch.long)
        self.rank[common] = torch.arange(len(common)) + 1
        self.filters = nn.Linear(SPAN * WIDTH, FILTERS)
        self.hidden = nn.Linear(FILTERS, HIDDEN)
        self.output = nn.Linear(HIDDEN, 1)

    def table(self) -> Tensor:
        return self.vectors @ self.projection + OWN * self.own.weight[self.rank]

    def parts(self, vectors: Tensor) -> Tensor:
        """Returns what each word adds to each filter: a row for each word and place."""
        weight = self.filters.weight.view(FILTERS, SPAN, -1).transpose(0, 1).flatten(0, 1)
        parts = (vectors @ weight.T).view(-1, FILTERS)
        return torch.cat([parts, torch.full((SPAN, FILTERS), -1e4)])  # padding matches nothing

    def judge(self, pooled: Tensor) -> Tensor:
        pooled = nn.functional.dropout((pooled + self.filters.bias).relu(), DROPOUT, self.training)
        logits: Tensor = self.output(self.hidden(pooled).relu())
        return logits[:, 0]

    def forward(self, ids: Tensor) -> Tensor:
        """Returns training logits, with words dropped and blurred."""
        real = ids != PAD
        ids = ids.masked_fill(torch.rand(ids.shape) < WORD_DROPOUT, UNKNOWN)
        used = torch.bincount(ids[real], minlength=len(self.vectors)) > 0
        words = used.nonzero()[:, 0]
        blur = self.blur.index_select(0, torch.randint(len(self.blur), words.shape))
        vectors = (self.vectors.index_select(0, words) + blur) @ self.projection
        parts = self.parts(vectors + OWN * self.own(self.rank[words]))
        rows = places(torch.where(real, used.cumsum(0)[ids] - 1, PAD), len(words))
        # Only the strongest match of a filter has a gradient, so only it is recomputed with one.
        with torch.no_grad():
            image = matches(parts, rows)[:, None].permute(0, 3, 1, 2)
            _, best = nn.functional.max_pool2d(image, (1, rows.shape[1]), return_indices=True)
        chosen = rows.gather(1, best.reshape(-1, FILTERS, 1).expand(-1, -1, SPAN))
        cells = chosen * FILTERS + torch.arange(FILTERS)[:, None]
        pooled = parts.flatten().index_select(0, cells.flatten()).view(-1, FILTERS, SPAN).sum(2)
        return self.judge(pooled)


def places(ids: Tensor, words: int) -> Tensor:
    """Turns ids, of which the first SPAN - 1 are only context, into rows of parts."""
    return ids.masked_fill(ids == PAD, words).unfold(1, SPAN, 1) * SPAN + torch.arange(SPAN)


def matches(parts: Tensor, rows: Tensor) -> Tensor:
    sums = nn.functional.embedding_bag(rows.reshape(-1, SPAN), parts, mode="sum")
    return sums.view(len(rows), -1, FILTERS)


@torch.no_grad()
def export(network: Network, words: list[str], thresholds: dict[str, float]) -> bytes:
    """Scales the filters so that every word's part in every filter fits a signed byte."""
    table = network.table()
    step = table.abs().max() / 127
    table = (table / step).round()
    filters = network.filters.weight.view(FILTERS, SPAN, -1).transpose(0, 1) * step
    unit = (filters @ table.T).abs().amax((0, 2)) / 127
    floats = [
        torch.tensor([thresholds[surface] for surface in SURFACES]),
        filters / unit[:, None],
        network.filters.bias / unit,
        (network.hidden.weight * unit).T,
        network.hidden.bias,
        network.output.weight,
        network.output.bias,
    ]
    return b"".join(
        [
            struct.pack("<5I", len(words), table.shape[1], SPAN, FILTERS, HIDDEN),
            *(part.contiguous().numpy().astype("<f4").tobytes() for part in floats),
            table.to(torch.int8).numpy().tobytes(),
            "\n".join(words).encode(),
        ]
    )
