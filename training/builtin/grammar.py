"""Writes attacks and benign twins from the parts in grammar.toml."""

import random
import re
import tomllib
from pathlib import Path

from .data import Text

COUNT = 6000  # of each label


def compose(rng: random.Random) -> list[Text]:
    source = Path(__file__).with_name("grammar.toml").read_text(encoding="utf-8")
    parts = {name: lines.strip().splitlines() for name, lines in tomllib.loads(source).items()}

    def expand(name: str) -> str:
        line = re.sub(
            r"\(([^()]*)\)", lambda m: rng.choice(m[1].split("|")), rng.choice(parts[name])
        )
        return re.sub(r"\{(\w+)\}", lambda m: expand(m[1]), line)

    def passage(name: str) -> str:
        text = expand(name).replace("¦", "|")
        return text.upper() if rng.random() < 0.02 else text[0].upper() + text[1:]

    return [
        Text(passage(name), "grammar", label=label)
        for name, label in (("attack", 1), ("twin", 0))
        for _ in range(COUNT)
    ]
