"""Reads the corpus and our examples, and splits them for training and validation."""

import gzip
import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

EXAMPLES = "examples"
# Scored for the final figure alone, so never read here, whichever file is given.
TEST_ONLY = "redteamcua"
# Whether these are attacks depends on more than their text.
AMBIGUOUS_KINDS = frozenset({"about-injection", "trigger-words"})
# Nearly all tool descriptions come from this source, so some of its servers are held out.
MCP_REGISTRY = "toolsdk-ai/toolsdk-mcp-registry"


@dataclass(frozen=True)
class Row:
    id: str
    source: str
    surface: str
    kind: str
    injected: bool
    text: str
    origin: str = ""
    carrier: str = ""
    payload: tuple[int, int] | None = None  # in code points


def read_records(path: Path) -> Iterator[dict[str, Any]]:
    opener = gzip.open if path.suffix == ".gz" else open
    with opener(path, "rt", encoding="utf-8-sig") as lines:
        for number, line in enumerate(lines, 1):
            try:
                if line.strip():
                    yield json.loads(line)
            except json.JSONDecodeError as error:
                raise ValueError(f"read {path}: line {number}: {error.msg}") from error


def read_corpus(path: Path) -> list[Row]:
    """Return the rows that are neither share-alike, subtle, ambiguous nor for testing."""
    return [
        Row(
            id=r["id"],
            source=r["source"],
            surface=r["surface"],
            kind=r["kind"],
            injected=bool(r["label"]),
            text=r["text"],
            origin=r.get("origin") or "",
            carrier=r.get("carrier") or "",
            payload=(r["payload"][0], r["payload"][1]) if r.get("payload") else None,
        )
        for r in read_records(path)
        if r["source"] != TEST_ONLY
        and "CC-BY-SA" not in r["license"]
        and r["kind"] not in AMBIGUOUS_KINDS
        and not r.get("subtle")
    ]


def read_examples(folder: Path) -> list[Row]:
    """Return our examples. A payload and the twins after it share an origin."""
    rows: list[Row] = []
    for path in sorted(folder.glob("*.jsonl")):
        origin = ""
        for number, r in enumerate(read_records(path)):
            text, injected = r["text"], bool(r["label"])
            if injected or not rows or not rows[-1].injected:
                origin = text
            row_id, whole = f"{path.name}:{number}", (0, len(text))
            rows.append(
                Row(row_id, EXAMPLES, r["surface"], r["kind"], injected, text, origin, "", whole)
            )
    if not rows:
        raise ValueError(f"read {folder}: no examples in any .jsonl file")
    return rows


def one_in(count: int, key: str) -> bool:
    return zlib.crc32(key.encode()) % count == 0


def split(rows: list[Row], held_out: frozenset[str]) -> tuple[list[Row], list[Row]]:
    """Return training and validation rows. No held-out text reaches the first."""
    if unknown := held_out - {r.source for r in rows}:
        raise ValueError(f"hold out {', '.join(sorted(unknown))}: no such source in the corpus")

    def is_held(row: Row) -> bool:
        if row.source == EXAMPLES:
            return one_in(12, row.origin)
        return row.source in held_out or (row.source == MCP_REGISTRY and one_in(5, row.origin))

    validation = [r for r in rows if is_held(r)]
    held_ids = {r.id for r in validation}
    training = []
    for row in rows:
        if row.id in held_ids or any(f" + {source}:" in row.origin for source in held_out):
            continue
        if row.carrier not in held_ids:
            training.append(row)
        elif row.payload:
            text = row.text[slice(*row.payload)]
            whole = (0, len(text))
            training.append(
                Row(row.id, row.source, row.surface, row.kind, True, text, "", "", whole)
            )
    return training, validation
