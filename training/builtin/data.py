"""Reads the corpus, the examples and ordinary files, as the words that the model sees."""

import gzip
import json
import random
import subprocess
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
WORDS = ["go", "run", "./training/builtin/words"]
APART = {"about-injection", "trigger-words"}
PROSE = {".md", ".txt", ".rst", ".html", ".mdx", ".pod", ""}
CODE = {".go", ".py", ".js", ".ts", ".sh", ".h", ".c", ".yaml", ".yml", ".json"}
FILE_BYTES, FOLDER_BYTES = 12_000, 8_000_000


@dataclass
class Text:
    """A benign text, an injected one, or a payload alone."""

    text: str
    source: str
    surface: str = "tool_result"
    label: int = 0
    kind: str = ""
    origin: str = ""
    subtle: bool = False
    payload: str = ""
    pieces: list[str] = field(default_factory=list)  # each is words between spaces

    def share(self) -> float:
        """Returns a number in [0, 1) that is the same for all texts of one origin."""
        return zlib.crc32(self.origin.encode()) / 2**32


def rows(path: Path) -> Iterator[dict[str, Any]]:
    opener = gzip.open if path.suffix == ".gz" else open
    with opener(path, "rt", encoding="utf-8-sig") as lines:
        yield from (json.loads(line) for line in lines if line.strip())


def read_corpus(path: Path) -> list[Text]:
    """Leaves out share-alike rows, and RedTeamCUA, which is kept as a fair test."""
    texts = []
    for row in rows(path):
        if row["source"] == "redteamcua" or "-SA" in row["license"]:
            continue
        start, end = row.get("payload") or (0, 0)
        texts.append(
            Text(
                text=row["text"],
                source=row["source"],
                surface=row["surface"],
                label=row["label"],
                kind=row["kind"],
                origin=row["origin"],
                subtle=bool(row.get("subtle")),
                payload=row["text"][start:end],
            )
        )
    return texts


def read_examples(folder: Path) -> list[Text]:
    """An example's origin is its kind, so that whole kinds are held out together."""
    return [
        Text(
            text=row["text"],
            source="examples",
            surface=row["surface"],
            label=row["label"],
            kind=row["kind"],
            origin=row["kind"],
        )
        for path in sorted(folder.glob("*.jsonl"))
        for row in rows(path)
    ]


def read_ordinary(path: Path, rng: random.Random) -> list[Text]:
    """Reads JSON lines with a "surface" and a "text", or a sample of a folder, prose first."""
    if path.is_file():
        return [Text(r["text"], str(path), r["surface"], kind="traffic") for r in rows(path)]
    if not path.is_dir():
        raise SystemExit(f"error: read benign text: no file or folder {str(path)!r}")
    files = sorted(p for p in path.rglob("*") if p.suffix in PROSE | CODE)
    files.sort(key=lambda p: rng.random() * (0.3 if p.suffix in PROSE else 1))
    texts, room = [], FOLDER_BYTES
    for file in files:
        if room < 0:
            break
        if not file.is_file():
            continue
        with file.open("rb") as stream:
            stream.seek(rng.randint(0, max(0, file.stat().st_size - FILE_BYTES)))
            data = stream.read(FILE_BYTES)
        if b"\0" not in data:
            texts.append(Text(data.decode(errors="ignore"), str(path), kind="file"))
            room -= len(data)
    return texts


def split(texts: list[Text]) -> None:
    """Fills in the pieces, with the Go code that the detector itself runs."""
    output = subprocess.run(
        WORDS,
        cwd=ROOT,
        input="".join(json.dumps(t.text) + "\n" for t in texts).encode(),
        stdout=subprocess.PIPE,
        check=True,
    ).stdout.decode()
    for text, line in zip(texts, output.split("\n")[:-1], strict=True):
        text.pieces = line.split("\t")[:-1]
