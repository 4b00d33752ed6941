import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sweep_seq2seq.corpus.build import build
from sweep_seq2seq.corpus.pairs import Pairs
from sweep_seq2seq.corpus.text import tidy
from sweep_seq2seq.corpus.tokenizers import Characters, Words
from sweep_seq2seq.corpus.vocabulary import EOS, UNK, Vocabulary

TEXTS = [
    'He said: "don\'t (ever) pay $3.50..." - twice!',
    "Où est l'école ?",
    "我叫Tom，你好。",
    "コーヒーを飲みます。",
    "मुझे हिन्दी पसंद है।",
    "ฉันรักน้ำ",
    "나는 학생이다.",
    "a <unk> b </s> 👩‍👩‍👧",
]


def corpus_of(texts, tokenizer, size=8000, max_len=None):
    pairs = Pairs(texts, texts)
    return build(pairs, pairs, (tokenizer, tokenizer), size, max_len)[0]


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Hi, Tom's 3.5.", ["Hi", ", ", "Tom's", "3.5", ". "]),
        ("我叫Tom。", ["我", "叫", "Tom", "。"]),
        ("हिन्दी है।", ["हिन्दी", "है", "। "]),
        ("รักน้ำ", ["รั", "ก", "น้ำ"]),
        ("می\u200cروم", ["می\u200cروم"]),
        ("a <unk>", ["a", "<unk>"]),
    ],
)
def test_words_keep_their_marks_and_unspaced_scripts_become_characters(text, tokens):
    assert Words().split(text) == tokens


def test_a_character_includes_its_combining_marks():
    assert Characters().split("कि q\u0301") == ["कि", " ", "q\u0301"]


@pytest.mark.parametrize("tokenizer", ["word", "char", "bpe"])
def test_decoding_gives_the_natural_text_back(tokenizer):
    vocab = Vocabulary.from_json(corpus_of(TEXTS, tokenizer).target_vocab.to_json())
    assert [vocab.decode([*vocab.encode(text), EOS]) for text in TEXTS] == TEXTS
    assert vocab.encode("<unk>")[-1] == vocab.encode("Ω")[-1] == UNK
    assert EOS not in vocab.encode("</s>\na")


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(st.text("ab1 .,'-<>é\u0301\u200d▁我。ก\x00", min_size=1, max_size=12), min_size=1, max_size=5),
    st.sampled_from(["word", "char", "bpe"]),
    st.sampled_from([4, 50]),
    st.integers(1, 12),
)
def test_a_whole_corpus_is_encoded_as_each_text_alone_would_be(texts, tokenizer, size, max_len):
    texts = [text or "a" for text in tidy(texts)]
    corpus = corpus_of(texts, tokenizer, size, max_len)
    for row, text in enumerate(texts):
        assert corpus.train.source[row].tolist() == corpus.source_vocab.encode(text)[:max_len] != []
        assert corpus.train.target[row].tolist() == [*corpus.target_vocab.encode(text)[:max_len], EOS]


def test_subwords_do_not_depend_on_the_order_of_rows_and_spell_unseen_words():
    texts = [f"{a}{b}ing {b}{a}ed" for a in ("walk", "talk", "jump") for b in ("er", "ish", "ful")]
    vocab = corpus_of(texts, "bpe", 40).target_vocab
    assert vocab == corpus_of(texts[::-1], "bpe", 40).target_vocab
    assert len(vocab) == 40
    assert vocab.decode(vocab.encode("walking flared")) == "walking flared"
