"""The tokens that one side of a corpus knows, and the way from text to ids and back."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from sweep_seq2seq.corpus.text import tidy
from sweep_seq2seq.corpus.tokenizers import TOKENIZERS, UNKNOWN, Tokenizer, Words

EOS = 0  # also the decoder's start symbol
UNK = 1
SPECIALS = ("</s>", UNKNOWN)


@dataclass(frozen=True)
class Vocabulary:
    tokens: tuple[str, ...]  # by id: SPECIALS, then the others in falling frequency
    tokenizer: Tokenizer = field(default_factory=Words)

    def __len__(self) -> int:
        return len(self.tokens)

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {token: index for index, token in enumerate(self.tokens) if index != EOS}

    @cached_property
    def caseless(self) -> bool:
        """Whether it has no capital letter, as CMUdict's spellings have none."""
        known = "".join(self.tokens)
        return known == known.lower()

    def ids(self, tokens: Iterable[str]) -> list[int]:
        return [self._ids.get(token, UNK) for token in tokens]

    def split(self, text: str) -> list[str]:
        """The tokens of `text`, known or not."""
        return self.tokenizer.split(tidy([text])[0])

    def encode(self, text: str) -> list[int]:
        """The ids of `text`, with no EOS."""
        return self.ids(self.split(text))

    def decode(self, ids: Iterable[int]) -> str:
        """Natural text, with no EOS."""
        return self.tokenizer.join(self.tokens[index] for index in ids if index != EOS)

    def to_json(self) -> str:
        return json.dumps(
            {"tokens": self.tokens, "tokenizer": self.tokenizer.name, "model": self.tokenizer.model}
        )

    @classmethod
    def from_json(cls, text: str) -> "Vocabulary":
        saved = json.loads(text)
        return cls(tuple(saved["tokens"]), TOKENIZERS[saved["tokenizer"]](saved["model"]))
