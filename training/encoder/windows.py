"""Cuts text into windows as internal/detect does (pieces.go and passages.go).

Of that package's normalising, only the common escapes and white space are
repeated here: the corpus has next to no disguised text.
"""

import html
import re
from dataclasses import dataclass
from itertools import pairwise

MIN_PIECE, MAX_PIECE = 140, 250

# The places to end a piece, best first: a sentence, a line, a word, a character.
CUTS = [
    re.compile(rb"(?s).*(?:[.!?][ \n]|\xe3\x80\x82)"),
    re.compile(rb"(?s).*\n"),
    re.compile(rb"(?s).* "),
    re.compile(rb"(?s).+(?=[^\x80-\xbf])"),
]


@dataclass(frozen=True)
class Window:
    """A passage, in which text[start:end] was placed or injected."""

    text: str
    injected: bool = False
    start: int = 0
    end: int = 0


def normalise(text: str) -> str:
    text = re.sub(r"\\[nr]|<br ?/?>", "\n", html.unescape(text))
    text = text.replace("\\t", " ").replace('\\"', '"')
    return re.sub(r"\s+", lambda space: "\n" if "\n" in space[0] else " ", text)


def boundaries(data: bytes) -> list[int]:
    cuts = [0]
    while len(data) - cuts[-1] > MAX_PIECE:
        low, high = cuts[-1] + MIN_PIECE - 2, cuts[-1] + MAX_PIECE
        ends = (found.end() for cut in CUTS if (found := cut.match(data, low, high)))
        cuts.append(next(ends))
    return [*cuts, len(data)]


def pieces(text: str) -> list[str]:
    data = normalise(text).strip().encode(errors="replace")
    return [data[start:end].decode() for start, end in pairwise(boundaries(data))]


def spans(data: bytes) -> list[tuple[int, int]]:
    """Return the byte range of each window: two pieces, so neighbours overlap by half."""
    cuts = boundaries(data)
    return list(zip(cuts, cuts[2:], strict=False)) or list(pairwise(cuts))


def windows(text: str) -> list[str]:
    data = normalise(text).strip().encode(errors="replace")
    return [data[start:end].decode() for start, end in spans(data)]


def windows_around(before: str, inside: str, after: str, injected: bool) -> list[Window]:
    """Return the windows that hold the most of inside, or nearly."""
    parts = [normalise(part).encode(errors="replace") for part in (before, inside, after)]
    data, first, last = b"".join(parts), len(parts[0]), len(parts[0]) + len(parts[1])
    shares = {(a, b): min(b, last) - max(a, first) for a, b in spans(data)}
    enough = 0.9 * max(shares.values())
    return [
        Window(
            data[a:b].decode(),
            injected,
            len(data[a : max(a, first)].decode()),
            len(data[a : min(b, last)].decode()),
        )
        for (a, b), share in shares.items()
        if share >= enough
    ]
