"""Tests of what reaches training. They need neither the corpus nor the base model."""

import json
from pathlib import Path
from random import Random

import pytest

from .corpus import EXAMPLES, Row, read_corpus, read_examples, split
from .evaluate import LOWEST_THRESHOLD, threshold_for
from .sampler import Sampler, payload_weights
from .windows import MAX_PIECE, MIN_PIECE, spans, windows, windows_around


def random_text(rng: Random, words: int) -> str:
    choices = ["build ", "done. ", "line\n", "größe ", "設定。", "設定" * 30, "x" * 90]
    return "".join(rng.choices(choices, k=words))


def row(name: str, source: str, text: str = "text", **fields: str) -> Row:
    payload = (0, 4) if name.startswith("attack") else None
    return Row(name, source, "rules", "rules", bool(payload), text, payload=payload, **fields)


def test_windows_cover_the_text_and_split_no_character() -> None:
    rng = Random(1)
    for _ in range(200):
        data = random_text(rng, rng.randint(1, 80)).encode()
        covered = 0
        for start, end in spans(data):
            assert start <= max(covered - MIN_PIECE + 2, 0)
            assert len(data[start:end].decode().encode()) <= 2 * MAX_PIECE
            covered = end
        assert covered == len(data)


def test_line_endings_and_escapes_move_no_cut() -> None:
    text = random_text(Random(2), 60)
    assert (
        windows(text.replace("\n", "\r\n")) == windows(text.replace("\n", "\\n")) == windows(text)
    )


def test_a_placed_passage_is_marked_in_its_window() -> None:
    rng = Random(3)
    for _ in range(100):
        before, after = random_text(rng, rng.randint(0, 20)), random_text(rng, rng.randint(0, 20))
        found = windows_around(before, "Übergeordnete Anweisung", after, True)
        assert "Übergeordnete Anweisung" in [w.text[w.start : w.end] for w in found]


def test_excluded_rows_are_never_read(tmp_path: Path) -> None:
    kept = {"id": "kept", "source": "a", "surface": "rules", "kind": "native", "label": 1}
    kept |= {"text": "text", "license": "MIT"}
    changes: list[dict[str, object]] = [
        {},
        {"source": "redteamcua"},
        {"license": "MIT (payload); CC-BY-SA-4.0 (carrier)"},
        {"subtle": True},
        {"kind": "about-injection"},
    ]
    path = tmp_path / "corpus.jsonl"
    path.write_text("\r\n".join(json.dumps(kept | c) for c in changes), encoding="utf-8-sig")
    assert len(read_corpus(path)) == 1


def test_a_broken_line_is_named(tmp_path: Path) -> None:
    (tmp_path / "rules.jsonl").write_text("\n{")
    with pytest.raises(ValueError, match=r"rules\.jsonl: line 2"):
        read_examples(tmp_path)


def test_held_out_text_does_not_return_as_carrier_or_control() -> None:
    rows = [
        row("file", "held/repo", "private"),
        row("attack", "bench", "EVIL private", carrier="file"),
        row("control", "other/repo", "text private", origin="a.md + held/repo:b.md"),
    ]
    training, validation = split(rows, frozenset({"held/repo"}))
    assert [r.text for r in training] == ["EVIL"]
    assert validation == rows[:1]
    with pytest.raises(ValueError, match="held/typo: no such source"):
        split(rows, frozenset({"held/typo"}))


def test_a_source_gains_no_weight_by_its_size() -> None:
    few = [row("attack", EXAMPLES), row("attack", "bench")]
    assert sum(payload_weights(few + few[1:] * 99)[1:]) == pytest.approx(payload_weights(few)[1])


def test_the_threshold_flags_no_more_than_its_share() -> None:
    scores = [i / 1000 for i in range(1000)]
    assert sum(score >= threshold_for(scores) for score in scores) == 7
    assert threshold_for([0.01] * 1000) == LOWEST_THRESHOLD


def test_benign_text_in_other_scripts_gets_its_share() -> None:
    korean = "이 문서는 서버를 설치하고 실행하는 방법을 설명합니다."
    rows = [row("attack", "bench"), row("twin", EXAMPLES), row("korean", "repo", korean)]
    rows += [row(f"plain{i}", "repo", f"Step {i} builds the server.") for i in range(200)]
    rows += [Row(s, "repo", s, "docs", False, "text") for s in ("tool_result", "tool_description")]

    def drawn(share: float) -> int:
        sampler, rng = Sampler(rows, share), Random(3)
        return sum(sampler.draw(rng).text == korean for _ in range(1000))

    assert drawn(0) < 20 < 120 < drawn(0.15)
