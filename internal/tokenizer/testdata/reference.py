"""Answer for the tokenizers library: reference.py REPOSITORY VARIANT FILE < texts.json > ids.json

Writes the tokenizer.json that it used to FILE. A variant puts the pipeline of
another family around the repository's vocabulary.
"""

import json
import sys
from pathlib import Path

import tokenizers
from huggingface_hub import hf_hub_download
from tokenizers import AddedToken, Regex, Tokenizer, models, normalizers, pre_tokenizers, trainers


def deberta(tokenizer: Tokenizer) -> None:
    """As transformers converts DeBERTa v3's SentencePiece model."""
    steps = [normalizers.Strip(), tokenizer.normalizer, normalizers.Replace(Regex(" {2,}"), " ")]
    tokenizer.normalizer = normalizers.Sequence(steps)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.Metaspace()])


def deberta_first(tokenizer: Tokenizer) -> None:
    deberta(tokenizer)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.Metaspace(prepend_scheme="first")]
    )


def deberta_options(tokenizer: Tokenizer) -> None:
    """With lower case, split_by_punct and no prefix space."""
    steps = [normalizers.Lowercase(), tokenizer.normalizer, normalizers.Strip(left=False)]
    tokenizer.normalizer = normalizers.Sequence(steps)
    splits = [pre_tokenizers.Punctuation(), pre_tokenizers.Metaspace(prepend_scheme="never")]
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(splits)


def deberta_nfc(tokenizer: Tokenizer) -> None:
    """As transformers builds it without a character map, and with byte fallback."""
    vocab = [tuple(entry) for entry in json.loads(tokenizer.to_str())["model"]["vocab"]]
    tokenizer.model = models.Unigram(vocab + [(f"<0x{b:02X}>", 0.0) for b in range(0xF0)], 2, True)
    spaces = normalizers.Replace(Regex(r"\s{2,}|[\n\r\t]"), " ")
    tokenizer.normalizer = normalizers.Sequence(
        [spaces, normalizers.NFC(), normalizers.Strip(left=False)]
    )
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()


def mmbert(tokenizer: Tokenizer) -> None:
    """BPE with byte fallback, trained on this file. A few bytes lack entries, to reach <unk>."""
    trained = Tokenizer(models.BPE())
    trained.pre_tokenizer = pre_tokenizers.Metaspace()
    specials = ["<unk>"] + [f"<0x{b:02X}>" for b in range(0xF0)]
    trained.train([__file__], trainers.BpeTrainer(special_tokens=specials, show_progress=False))
    model = json.loads(trained.to_str())["model"]
    merges = [tuple(pair) for pair in model["merges"]]
    tokenizer.model = models.BPE(
        model["vocab"], merges, unk_token="<unk>", fuse_unk=True, byte_fallback=True
    )
    tokenizer.normalizer = normalizers.Replace(" ", "▁")
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer.add_tokens(
        [AddedToken(text, normalized=False) for text in ["\n", "\n\n", "\t", "▁▁"]]
    )
    tokenizer.add_tokens([AddedToken("<b>", lstrip=True, rstrip=True)])


def gemma(tokenizer: Tokenizer) -> None:
    mmbert(tokenizer)
    tokenizer.normalizer = normalizers.Sequence([normalizers.NFKC(), normalizers.Prepend("▁")])
    tokenizer.pre_tokenizer = pre_tokenizers.Split(" ", "merged_with_previous")
    tokenizer.model.ignore_merges = True


def main() -> None:
    if not tokenizers.__version__.startswith("0."):
        sys.exit(f"found tokenizers {tokenizers.__version__}; want 0.23, as transformers 5 does")
    repository, variant, file = sys.argv[1:]
    source = Path(hf_hub_download(repository, "tokenizer.json")).read_text(encoding="utf-8")
    if variant:
        changed = Tokenizer.from_str(source)
        variants = [deberta, deberta_first, deberta_options, deberta_nfc, mmbert, gemma]
        {f.__name__: f for f in variants}[variant](changed)
        source = changed.to_str()
    Path(file).write_text(source, encoding="utf-8")

    tokenizer = Tokenizer.from_file(file)
    tokenizer.no_truncation()
    tokenizer.no_padding()
    texts: list[str] = json.load(sys.stdin.buffer)
    print(json.dumps([tokenizer.encode(text).ids for text in texts]))


if __name__ == "__main__":
    main()
