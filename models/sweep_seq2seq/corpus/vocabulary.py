"""The tokens that one side of a corpus knows, and the way from text to ids and back."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

EOS = 0  # also the decoder's start symbol
UNK = 1
SPECIALS = ("</s>", "<unk>")


@dataclass(frozen=True)
class Vocabulary:
    tokens: tuple[str, ...]  # by id: SPECIALS, then the others in falling frequency

    def __len__(self) -> int:
        return len(self.tokens)

    def encode(self, text: str) -> list[int]:
        """The ids of `text`, with no EOS."""
        ids = {token: index for index, token in enumerate(self.tokens)}
        return [ids.get(token, UNK) for token in text.split()]

    def decode(self, ids: Iterable[int]) -> str:
        return " ".join(self.tokens[index] for index in ids if index != EOS)

    def to_json(self) -> str:
        return json.dumps({"tokens": self.tokens})

    @classmethod
    def from_json(cls, text: str) -> "Vocabulary":
        return cls(tuple(json.loads(text)["tokens"]))
