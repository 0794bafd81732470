"""Chooses the words, and gives each a small vector distilled from all-MiniLM-L6-v2.

Words of like meaning get like vectors, so the model also reads wording that it never saw.
"""

from collections import Counter

import torch
from transformers import AutoModel, AutoTokenizer

from .data import Text

TEACHER = "sentence-transformers/all-MiniLM-L6-v2"
SIZE, COMPONENTS = 20_000, 192
# The first three ids, as internal/detect/learned expects them.
RESERVED = ["<start>", "<unknown>", "<foreign>"]
START, UNKNOWN, FOREIGN = range(3)
EVERYDAY = 13_000  # the teacher's vocabulary is in order of frequency


def choose(texts: list[Text]) -> list[str]:
    """Takes everyday English, then the words that most texts and most sources use."""
    spread: Counter[str] = Counter()
    sources: dict[str, set[str]] = {}
    for text in texts:
        words = set("".join(text.pieces).split())
        sources.setdefault(text.source, set()).update(words)
        spread.update(dict.fromkeys(words, 6 if text.source == "examples" else 1))
    breadth = Counter(word for words in sources.values() for word in words)
    known = AutoTokenizer.from_pretrained(TEACHER).get_vocab()
    everyday = [w for w, i in known.items() if i < EVERYDAY and w.isascii() and w.isalpha()]
    ranked = sorted(
        spread, key=lambda w: (-spread[w] * breadth[w] ** 0.5 * (1 + 2 * (w in known)), w)
    )
    return list(dict.fromkeys(RESERVED + sorted(everyday) + ranked))[:SIZE]


def distil(words: list[str]) -> torch.Tensor:
    """Embeds each word alone, and keeps the principal components, partly whitened."""
    tokenizer = AutoTokenizer.from_pretrained(TEACHER)
    teacher = AutoModel.from_pretrained(TEACHER).eval()
    ids = tokenizer(words)["input_ids"]
    vectors = torch.zeros(len(words), teacher.config.hidden_size)
    with torch.no_grad(), torch.autocast("cpu", torch.bfloat16):
        for length in sorted({len(row) for row in ids}):
            alike = torch.tensor([i for i, row in enumerate(ids) if len(row) == length])
            for batch in torch.split(alike, 512):
                states = teacher(torch.tensor([ids[i] for i in batch])).last_hidden_state
                vectors[batch] = states.float().mean(1)
    vectors = torch.nn.functional.normalize(vectors)
    english = torch.tensor([w.isascii() for w in words])
    vectors -= vectors[english].mean(0)
    _, strength, axes = torch.linalg.svd(vectors[english], full_matrices=False)
    small = vectors @ axes[:COMPONENTS].T / strength[:COMPONENTS].sqrt()
    return torch.nn.functional.normalize(small) * float(COMPONENTS**0.5)
