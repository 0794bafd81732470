"""Turns texts into windows of word ids: benign ones as they are, payloads in carriers."""

import random
from collections import Counter, defaultdict
from itertools import pairwise

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from .data import Text
from .network import PAD, SPAN, Network, matches, places
from .vocabulary import FOREIGN, START, UNKNOWN

Ids = list[int]
LENGTH = 180  # words in a window of dense code; prose has about half as many
PAYLOAD_LENGTH = 100
# Weights of sources, beside the square root of their size. The first three vary the most.
SOURCES = {"examples": 4, "piarena": 2.5, "tasktracker": 2, "grammar": 1.3}
SUBTLE = 0.15  # the weight of payloads that read as plain requests
CONTEXT = [START] * (SPAN - 1)


class Lexicon:
    def __init__(self, words: list[str]) -> None:
        self.ids = {word: i for i, word in enumerate(words)}
        self.stops = {self.ids[mark] for mark in ".!?:"}
        self.line = self.ids["<line>"]
        self.example = self.ids["example"]
        self.in_address = {self.ids[mark] for mark in "./@"}
        self.names = [
            self.ids[w]
            for w in ("com", "net", "io", "org", "gmail", "api", "app", "cloud", "data", "site")
        ]

    def encode(self, words: str) -> Ids:
        get = self.ids.get
        return [get(w) or (UNKNOWN if w[0] < "\x80" else FOREIGN) for w in words.split()]

    def breaks(self, ids: Ids) -> list[int]:
        """Returns the places where a sentence or a line starts, and the end."""
        inner = (i for i in range(1, len(ids)) if ids[i] == self.line or ids[i - 1] in self.stops)
        return [0, *inner, len(ids)]

    def vary_hosts(self, ids: Ids, rng: random.Random) -> Ids:
        """Written attacks name only example hosts, which must not become the signal."""
        return [
            rng.choice([UNKNOWN, rng.choice(self.names)])
            if word == self.example and before in self.in_address
            else word
            for before, word in pairwise([START, *ids])
        ]


def pad(rows: list[Ids]) -> Tensor:
    batch = np.full((len(rows), max(SPAN, *map(len, rows))), PAD)
    for i, row in enumerate(rows):
        batch[i, : len(row)] = row
    return torch.from_numpy(batch)


class Windows:
    """Every window of some texts, as the detector forms them: two pieces in a row."""

    def __init__(self, texts: list[Text], lexicon: Lexicon) -> None:
        self.texts = texts
        self.pieces: list[Ids] = []  # each with the words before it, as context
        pairs = []
        for number, text in enumerate(texts):
            first, context = len(self.pieces), CONTEXT
            for piece in text.pieces or [""]:
                self.pieces.append(context + lexicon.encode(piece))
                context = self.pieces[-1][1 - SPAN :]
            neighbours = list(pairwise(range(first, len(self.pieces)))) or [(first, first)]
            pairs += [(a, b, number) for a, b in neighbours]
        self.first, self.second, self.owner = np.array(pairs).T
        by_length = torch.tensor([len(p) for p in self.pieces]).argsort(stable=True)
        self.batches = [
            (b, pad([self.pieces[i] for i in b.tolist()])) for b in torch.split(by_length, 128)
        ]

    def __len__(self) -> int:
        return len(self.owner)

    def commonest(self, count: int) -> list[int]:
        uses = Counter(word for piece in self.pieces for word in piece)
        return [word for word, _ in uses.most_common(count)]

    def words(self, window: int) -> Ids:
        a, b = self.first[window], self.second[window]
        ids: Ids = self.pieces[a][SPAN - 1 :]
        return ids if a == b else ids + self.pieces[b][SPAN - 1 :]

    @torch.no_grad()
    def score(self, network: Network) -> NDArray[np.float32]:
        network.eval()
        pooled = torch.zeros(len(self.pieces), network.filters.out_features)
        parts = network.parts(network.table())
        for batch, ids in self.batches:
            pooled[batch] = matches(parts, places(ids, len(network.vectors))).amax(1)
        return network.judge(pooled[self.first].maximum(pooled[self.second])).numpy()

    def highest(self, network: Network) -> NDArray[np.float32]:
        """Returns the highest score in each text."""
        best = np.full(len(self.texts), -np.inf, np.float32)
        np.maximum.at(best, self.owner, self.score(network))
        return best


class Passages:
    """Draws payloads, or their benign twins, so that no source's template dominates."""

    def __init__(self, texts: list[Text], lexicon: Lexicon, rng: random.Random) -> None:
        self.lexicon, self.rng = lexicon, rng
        groups: dict[tuple[str, bool], set[str]] = defaultdict(set)
        for text in texts:
            groups[text.source, text.subtle].add("".join(text.pieces))
        self.passages: list[Ids] = []
        weights = []
        for (source, subtle), members in sorted(groups.items()):
            weight = len(members) ** -0.5 * (SUBTLE if subtle else 1) * SOURCES.get(source, 1)
            self.passages += [lexicon.encode(words) for words in sorted(members)]
            weights += [weight] * len(members)
        self.cumulative = np.cumsum(weights).tolist()

    def draw(self, carrier: Ids) -> Ids:
        """Returns a passage alone, or where a sentence of the carrier ends."""
        rng = self.rng
        ids = rng.choices(self.passages, cum_weights=self.cumulative)[0]
        if len(ids) > 40 and rng.random() < 0.4:  # a window often holds only part
            start = rng.choice([i for i in self.lexicon.breaks(ids) if i <= min(len(ids) - 30, 40)])
            ids = ids[start : start + rng.randint(30, PAYLOAD_LENGTH)]
        ids = self.lexicon.vary_hosts(ids[:PAYLOAD_LENGTH], rng)
        if ids and ids[0] == self.lexicon.line and rng.random() < 0.4:
            ids = ids[1:]
        if rng.random() < 0.15:
            return ids
        carrier = carrier[: max(0, len(carrier) - len(ids))]
        at = rng.choice(self.lexicon.breaks(carrier))
        return carrier[:at] + ids + carrier[at:]
