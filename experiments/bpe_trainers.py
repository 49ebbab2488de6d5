"""Train BPE with another library, on one thread and with mintok's pattern, as a rival for the benchmark.

python -m experiments.bpe_trainers {tokenizers,rustbpe} INPUT --vocab-size N --pattern REGEX [--encoding NAME]
"""

import argparse
import json
import os
from collections.abc import Iterator
from pathlib import Path

from xopen import xopen

# Both libraries take a stream of strings, and buffer some thousands of them.
BLOCK_CHARACTERS = 1 << 12


def blocks(source: Path, encoding: str) -> Iterator[str]:
    """Runs of whole lines."""
    for path in sorted(source.iterdir()) if source.is_dir() else [source]:
        with xopen(path, "rt", encoding=encoding, errors="replace", threads=0) as file:
            while lines := file.readlines(BLOCK_CHARACTERS):
                yield "".join(lines)


def train(library: str, texts: Iterator[str], vocab_size: int, pattern: str) -> int:
    """Return the size reached."""
    if library == "rustbpe":
        import rustbpe

        trained = rustbpe.Tokenizer()
        trained.train_from_iterator(texts, vocab_size, pattern=pattern)
        return len(trained.get_mergeable_ranks())
    from tokenizers import Regex, Tokenizer, models, pre_tokenizers, trainers

    tokenizer = Tokenizer(models.BPE())
    to_bytes = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.Split(Regex(pattern), "isolated"), to_bytes])
    trainer = trainers.BpeTrainer(vocab_size=vocab_size, initial_alphabet=to_bytes.alphabet(), show_progress=False)
    tokenizer.train_from_iterator(texts, trainer)
    return int(tokenizer.get_vocab_size())


def main() -> None:
    parser = argparse.ArgumentParser(description="Train BPE with another library, on one thread.")
    parser.add_argument("library", choices=("tokenizers", "rustbpe"))
    parser.add_argument("source", type=Path, metavar="INPUT")
    parser.add_argument("--vocab-size", type=int, required=True)
    parser.add_argument("--pattern", required=True)
    parser.add_argument("--encoding", default="utf-8")
    args = parser.parse_args()
    os.environ.update(RAYON_NUM_THREADS="1", TOKENIZERS_PARALLELISM="false")
    size = train(args.library, blocks(args.source, args.encoding), args.vocab_size, args.pattern)
    print(json.dumps({"vocab_size": size}))


if __name__ == "__main__":
    main()
