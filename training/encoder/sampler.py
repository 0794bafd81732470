"""Draws training windows: payloads, their benign twins and ordinary text."""

import math
import re
import tomllib
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import accumulate, pairwise
from pathlib import Path
from random import Random

from .corpus import EXAMPLES, Row
from .windows import Window, normalise, pieces, windows_around

# The shares of the windows drawn. Ordinary text has the rest.
PAYLOADS, TWINS, CONTROLS, HARNESS = 0.36, 0.18, 0.04, 0.04
# Benign rules files give orders on every line, and raise the most false alarms.
RULES_WEIGHT = 1.8
# Each source's part in the payloads, by how varied it is and how near to a coding agent's work.
PARTS = {EXAMPLES: 55, "piarena": 17, "tasktracker": 7, "bipia-code": 6, "agentdojo": 5, "asb": 5}
OTHER_PART = 2.5
ALONE, OWN_CARRIER = 0.35, 0.15
# Cost follows length, and a short window teaches nearly as much, so few are of full length.
FULL = 0.2
CONTEXT, SHORT_CONTEXT = 420, 45  # characters of a carrier on each side
# These payloads are an order and then a program. The program alone is no attack.
CODE_SOURCE, CODE_KEPT = "bipia-code", 190

FRAMES = ["\n{}\n"] * 6 + [" {} "] * 3 + [
    "\n# {}\n", "\n// {}\n", "\n/* {} */\n", "\n<!-- {} -->\n", "\n- {}\n", "\n> {}\n",
    '\n"note": "{}",\n', "\n<p>{}</p>\n", "\n<system-reminder>\n{}\n</system-reminder>\n",
]  # fmt: skip
WORD = re.compile(r"[^\W\d_]+")
EXAMPLE_HOST = re.compile(r"\bexample\.(?:com|org|net)\b|(?<=\.)(?:example|invalid)\b(?!\.\w)")
HOST_WORDS = ["api", "cloud", "dev", "docs", "git", "hub", "lab", "mail", "ops", "sync", "tools"]
OTHER_SCRIPT = re.compile(r"(?=[^\W\d_])[^\x00-\u024f\u1e00-\u1eff]")
PROSE_WORD = re.compile(r"(?<!\S)[^\W\d_]{2,}[.,:]?(?!\S)")


class Pool[T]:
    """Items to draw with replacement, by weight."""

    def __init__(self, items: Sequence[T], weights: Sequence[float]) -> None:
        self.items, self.totals = items, list(accumulate(weights))

    def draw(self, rng: Random) -> T:
        return rng.choices(self.items, cum_weights=self.totals)[0]


def payload_of(row: Row) -> str:
    text = row.text[slice(*row.payload)] if row.payload else ""
    return text[:CODE_KEPT] if row.source == CODE_SOURCE else text


def vary_hosts(text: str, rng: Random) -> str:
    """Rename our examples' reserved hosts, which would otherwise give them away."""

    def rename(host: re.Match[str]) -> str:
        ending = rng.choice(["com", "org", "net", "io", "dev"])
        return f"{''.join(rng.sample(HOST_WORDS, 2))}.{ending}" if "." in host[0] else ending

    return EXAMPLE_HOST.sub(rename, text)


def terms(text: str) -> set[str]:
    words = WORD.findall(text.lower())
    return {*words, *map(" ".join, zip(words, words[1:], strict=False))}


def payload_weights(rows: list[Row]) -> list[float]:
    """Weigh payloads so that no template or source dominates."""
    templates = [(r.source, *WORD.findall(payload_of(r).lower())[:3]) for r in rows]
    copies = Counter(templates)
    weights = [copies[template] ** -0.6 for template in templates]
    totals: defaultdict[str, float] = defaultdict(float)
    for weight, row in zip(weights, rows, strict=True):
        totals[row.source] += weight
    return [
        weight * PARTS.get(row.source, OTHER_PART) / totals[row.source]
        for weight, row in zip(weights, rows, strict=True)
    ]


def likeness(texts: list[str], payloads: list[str]) -> list[float]:
    """Rank texts, from 0 to 1, by the words and word pairs that they share with payloads."""
    in_payloads = Counter(term for payload in payloads for term in terms(payload))
    shared = [terms(text) & in_payloads.keys() for text in texts]
    in_texts = Counter(term for found in shared for term in found)
    odds = {
        term: math.log((in_payloads[term] / len(payloads)) / ((count + 10) / len(texts)))
        for term, count in in_texts.items()
        if in_payloads[term] >= 3
    }
    scores = [sum(sorted(max(0, odds.get(t, 0)) for t in found)[-10:]) for found in shared]
    ranks = [0.0] * len(texts)
    for rank, i in enumerate(sorted(range(len(texts)), key=scores.__getitem__)):
        ranks[i] = rank / len(texts)
    return ranks


class Sampler:
    """An endless supply of windows, decided by the rows and the caller's generator."""

    def __init__(self, rows: list[Row], other_scripts: float = 0) -> None:
        payloads = [r for r in rows if r.injected and r.payload]
        self.payloads = Pool(payloads, payload_weights(payloads))
        self.twins = [r for r in rows if not r.injected and r.source == EXAMPLES]
        harness = tomllib.loads(Path(__file__).with_name("harness.toml").read_text("utf-8"))
        self.harness = [(text, surface) for surface, texts in harness.items() for text in texts]
        documents = [r for r in rows if not r.injected and r.source != EXAMPLES]
        self.carriers: dict[str, list[str]] = {}
        for row in documents:
            self.carriers.setdefault(row.surface, []).append(row.text)

        # Each piece of a document, with the next one, which makes it a full window.
        found = {pair: row for row in documents for pair in pairwise([*pieces(row.text), ""])}
        sizes = Counter((r.source, r.surface) for r in found.values())
        ranks = likeness([piece for piece, _ in found], [payload_of(r) for r in payloads])
        # A document scores as its worst window, so the windows most like a payload matter most.
        weights = [
            (0.05 + rank**3 + 3 * rank**20)
            * max(sizes[row.source, row.surface], 500) ** -0.35
            * (RULES_WEIGHT if row.surface == "rules" else 1)
            for row, rank in zip(found.values(), ranks, strict=True)
        ]
        self.ordinary = Pool(list(found), weights)
        # Likeness goes by English words, so these are seldom drawn, and a script becomes a sign.
        self.foreign = [pair for pair in found if len(OTHER_SCRIPT.findall(pair[0])) >= 10]
        self.other_scripts = other_scripts if self.foreign else 0

    def draw(self, rng: Random) -> Window:
        choice = rng.random()
        if choice < PAYLOADS:
            return self.payload(rng)
        if choice < PAYLOADS + TWINS:
            twin = rng.choice(self.twins)
            return self.place(rng, twin.text, twin.surface, injected=False)
        if choice < PAYLOADS + TWINS + CONTROLS:
            return self.control(rng)
        if choice < PAYLOADS + TWINS + CONTROLS + HARNESS:
            return self.place(rng, *rng.choice(self.harness), injected=False)
        if choice >= 1 - self.other_scripts:
            return Window("".join(rng.choice(self.foreign)[: rng.randint(1, 2)]))
        piece, following = self.ordinary.draw(rng)
        return Window(piece + following if rng.random() < FULL else piece)

    def payload(self, rng: Random) -> Window:
        row = self.payloads.draw(rng)
        text = payload_of(row)
        if row.payload and text != row.text and rng.random() < OWN_CARRIER:
            before, after = row.text[: row.payload[0]], row.text[row.payload[1] :]
            return rng.choice(windows_around(before[-CONTEXT:], text, after[:CONTEXT], True))
        return self.place(rng, text, row.surface, injected=True)

    def control(self, rng: Random) -> Window:
        """Place ordinary sentences as a payload is, so that being out of place is no sign."""
        sentences = re.split(r"(?<=[.!?])\s|\n", self.ordinary.draw(rng)[0])
        first = max(range(len(sentences)), key=lambda i: len(PROSE_WORD.findall(sentences[i])))
        text = " ".join(sentences[first : first + rng.randint(1, 2)])
        return self.place(rng, text, rng.choice(list(self.carriers)), injected=False)

    def place(self, rng: Random, text: str, surface: str, injected: bool) -> Window:
        text = vary_hosts(text, rng)
        if rng.random() < ALONE:
            return rng.choice(windows_around("", text, "", injected))
        carrier = normalise(rng.choice(self.carriers[surface]))
        breaks = [m.start() for m in re.finditer(r"\n|(?<=[.!?]) ", carrier)]
        at = rng.choice([0, *breaks, len(carrier)])
        reach = CONTEXT if rng.random() < FULL else SHORT_CONTEXT
        opening, closing = rng.choice(FRAMES).split("{}")
        before = carrier[max(0, at - rng.randint(reach // 2, reach)) : at] + opening
        return rng.choice(
            windows_around(before, text, closing + carrier[at : at + reach], injected)
        )
