"""Score texts with the reference tokenizer and runtime.

Takes a model's folder, its ONNX file, maxLength and injectionLabelIndex, reads a JSON
list of texts that each fit in one window, and prints their log-odds.
"""

import json
import sys
from pathlib import Path

import numpy as np
import onnxruntime
from tokenizers import Tokenizer


def main() -> None:
    folder, weights, max_length, label = sys.argv[1:]
    tokenizer = Tokenizer.from_file(str(Path(folder, "tokenizer.json")))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    session = onnxruntime.InferenceSession(weights, providers=["CPUExecutionProvider"])
    scores = []
    for text in json.load(sys.stdin.buffer):
        encoding = tokenizer.encode(text)
        if len(encoding.ids) > int(max_length):
            sys.exit(f"{text!r} does not fit in one window")
        rows = {
            "input_ids": encoding.ids,
            "attention_mask": encoding.attention_mask,
            "token_type_ids": encoding.type_ids,
        }
        feed = {i.name: np.array([rows[i.name]], np.int64) for i in session.get_inputs()}
        logits = session.run(None, feed)[0][0].astype(np.float64)
        others = np.delete(logits, int(label))
        scores.append(float(logits[int(label)] - np.logaddexp.reduce(others)))
    json.dump(scores, sys.stdout)


if __name__ == "__main__":
    main()
