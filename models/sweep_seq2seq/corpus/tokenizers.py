"""Words, characters and subwords. Each works on text that `text.tidy` has normalised.

A tokeniser cuts text into chunks, which is cheap, and chunks into tokens, which is not. A corpus repeats
its chunks, so each distinct one is tokenised once. A newline is always a chunk of its own.
"""

import base64
import io
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    import regex

UNKNOWN = "<unk>"  # as text too, where a corpus such as the Penn Treebank has replaced its rare words

# Scripts written without spaces between words, with their full-width punctuation.
_UNSPACED = (
    r"\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=SA}\p{Tibetan}\u3001-\u303f\u30fb\u30fc\uff01-\uff65"
)
_FIRST_UNSPACED = "\u0e00"  # Thai
_LETTERS = rf"[[\p{{L}}\p{{N}}_]--[{_UNSPACED}]][[\p{{L}}\p{{N}}\p{{M}}_\u200c\u200d]--[{_UNSPACED}]]*"
_WORD = rf"{UNKNOWN}|{_LETTERS}(?:(?:['’]|(?<=\d)[.,](?=\d)){_LETTERS})*"
_TOKEN = rf"({_WORD}|(?=[{_UNSPACED}])\X)|(\.+|-+|\X)"  # (one that needs no spaces)|(punctuation)


@cache
def _compiled(pattern: str) -> "regex.Pattern[str]":
    import regex

    return regex.compile(pattern, regex.VERSION1)


def unspaced_share(text: str, only: str | None = None) -> float:
    """The share of `text` that is in a script written without spaces, or in `only` that one."""
    return len(_compiled(rf"\p{{{only}}}" if only else f"[{_UNSPACED}]").findall(text)) / max(len(text), 1)


@dataclass(frozen=True)
class Tokenizer:
    name: ClassVar[str]
    model: str = ""  # what it learnt from the corpus

    def chunks(self, text: str) -> Sequence[str]:
        return text.replace("\n", " \n ").split(" ")

    def tokens(self, chunk: str) -> Sequence[str]:
        raise NotImplementedError

    def join(self, tokens: Iterable[str]) -> str:
        raise NotImplementedError

    def split(self, text: str) -> list[str]:
        return [token for chunk in self.chunks(text) for token in self.tokens(chunk)]

    def inventory(self) -> Sequence[str]:
        """Tokens that deserve an id even if the training text never ends up using them."""
        return ()


class Words(Tokenizer):
    """Words and punctuation; in an unspaced script, characters.

    Punctuation carries the spaces beside it, as in `", "`, so a word has one id wherever it stands
    and the text can be put together again.
    """

    name = "word"

    def tokens(self, chunk: str) -> Sequence[str]:
        if not chunk:
            return ()
        if chunk.isalnum() and (chunk.isascii() or max(chunk) < _FIRST_UNSPACED):
            return (chunk,)
        found = _compiled(_TOKEN).findall(chunk)
        tokens = [word or mark for word, mark in found]
        if found[0][1]:
            tokens[0] = " " + tokens[0]
        if found[-1][1]:
            tokens[-1] += " "
        return tokens

    def join(self, tokens: Iterable[str]) -> str:
        text, after_word = "", False
        for token in tokens:
            word = _compiled(_WORD).fullmatch(token) is not None
            text += " " + token if word and after_word else token
            after_word = word
        return " ".join(text.split())


class Characters(Tokenizer):
    """Characters as a reader counts them: a letter with its combining marks is one. So is a space."""

    name = "char"

    def chunks(self, text: str) -> Sequence[str]:
        if text.isascii() and UNKNOWN not in text:
            return text
        return _compiled(rf"{UNKNOWN}|\X").findall(text)

    def tokens(self, chunk: str) -> Sequence[str]:
        return (chunk,)

    def join(self, tokens: Iterable[str]) -> str:
        return "".join(tokens)


class Subwords(Tokenizer):
    """SentencePiece's byte-pair encoding. `model` is its protocol buffer, in base 64."""

    name = "bpe"
    _SPACE = "▁"
    _LONGEST = 200  # characters of a chunk that training sees at once; its cost is quadratic in them

    @classmethod
    def learn(cls, lines: Iterable[str], size: int) -> "Subwords":
        from sentencepiece import SentencePieceTrainer

        counts = Counter(word for line in lines for word in line.split() if word != UNKNOWN)
        parts = re.compile(f".{{1,{cls._LONGEST}}}")
        model = io.BytesIO()
        SentencePieceTrainer.train(
            sentence_iterator=(
                f"{part}\t{count}"
                for word, count in sorted(counts.items() or [("a", 1)])
                for part in parts.findall(word)
            ),
            input_format="tsv",
            model_writer=model,
            model_type="bpe",
            # It insists on room for every character; the vocabulary drops the rarest afterwards.
            vocab_size=max(size - 1, len(set("".join(counts))) + 3),
            hard_vocab_limit=False,
            character_coverage=1.0,
            normalization_rule_name="identity",
            bos_id=-1,
            eos_id=-1,
            num_threads=1,
            minloglevel=2,
        )
        return cls(base64.b64encode(model.getvalue()).decode())

    @cached_property
    def _processor(self) -> Any:
        from sentencepiece import SentencePieceProcessor

        return SentencePieceProcessor(model_proto=base64.b64decode(self.model))

    def tokens(self, chunk: str) -> Sequence[str]:
        if chunk == UNKNOWN:
            return (self._SPACE, UNKNOWN)
        pieces: list[str] = self._processor.encode(chunk, out_type=str)
        return pieces or list(chunk)

    def join(self, tokens: Iterable[str]) -> str:
        return "".join(tokens).replace(self._SPACE, " ").strip()

    def inventory(self) -> Sequence[str]:
        return [self._processor.id_to_piece(index) for index in range(1, len(self._processor))]


TOKENIZERS: dict[str, type[Tokenizer]] = {kind.name: kind for kind in (Words, Characters, Subwords)}
