import json
import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import sweep_seq2seq
from sweep import SweepError
from sweep_seq2seq.corpus import build, loading
from sweep_seq2seq.corpus.pairs import Pairs
from sweep_seq2seq.corpus.store import Corpus
from sweep_seq2seq.corpus.vocabulary import EOS, UNK

ROWS = [f"say {n // 3}\tword{n} is here" for n in range(300)]
SHARED = Path(__file__).parents[3] / "shared" / "data"


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("pairs.tsv", ROWS)


def write(name, rows, end="\n"):
    Path(name).write_text(end.join(rows) + end)
    return name


def describe(data="pairs.tsv", **options):
    return sweep_seq2seq.task(data, **options).describe(Path("cache"))


def prepare(data="pairs.tsv", **options):
    return Corpus.load(sweep_seq2seq.task(data, **options).prepare(Path("cache")))


def test_making_a_task_imports_nothing_heavy():
    code = "import sys, sweep_seq2seq as m; m.task(); print({'numpy', 'torch', 'regex'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_describing_writes_nothing_and_says_what_was_read():
    write("pairs.tsv", [*ROWS, "alone\t", "a b c d e\tf"])
    notes = " ".join(describe(max_len=4).notes)
    assert "Read 302 pairs, dropped 1 for lack of a source or a target and cut 1 to --max-len 4" in notes
    assert "Unknown in validation: 50.0% and 33.3%" in notes
    assert not Path("cache").exists()


def test_identity_follows_the_content_and_not_the_file():
    identity = describe().identity
    saved_otherwise = write("other.csv", ["\ufeffen;fr", *(row.replace("\t", ";") for row in ROWS)], "\r\n")
    assert describe(saved_otherwise).identity == identity
    assert describe(tokenizer="word", vocab_size=8000, task="seq2seq").identity == identity
    for options in ({"tokenizer": "char"}, {"vocab_size": 50}, {"max_len": 2}, {"val_data": "pairs.tsv"}):
        assert describe(**options).identity != identity
    assert describe(write("edited.tsv", [*ROWS[:-1], "say 99\tno"])).identity != identity


def test_settings_make_the_same_task_from_any_folder(monkeypatch):
    task, identity = sweep_seq2seq.task(Path("pairs.tsv"), columns=[1, 2]), describe().identity
    monkeypatch.chdir("..")
    assert (
        sweep_seq2seq.task(**json.loads(json.dumps(task.settings))).describe(Path("no")).identity == identity
    )


@pytest.mark.parametrize(
    ("data", "name"),
    [(None, "cmudict"), ("a/train.en", "train"), ("my $et.tsv.gz", "my_et"), ("-.txt", "data")],
)
def test_the_study_is_named_after_the_data(data, name):
    assert sweep_seq2seq.task(data).name == name


def test_the_split_keeps_a_source_together_whatever_the_order():
    sources, targets = map(list, zip(*(row.split("\t") for row in ROWS), strict=True))
    train, val = build.hold_out(Pairs(sources, targets))
    assert len(val) == 15
    assert not set(train.sources) & set(val.sources)
    assert build.hold_out(Pairs(sources[::-1], targets[::-1]))[1].targets == val.targets[::-1]


def test_the_validation_set_is_capped_and_no_common_source_fills_it():
    sources = [f"s{n}" for n in range(50_000)] + [f"yes{n % 40}" for n in range(20_000)]
    _, val = build.hold_out(Pairs(sources, sources))
    assert len(set(val.sources)) == len(val) == 2000


def test_vocabularies_come_from_training_text_in_falling_frequency():
    corpus = prepare(vocab_size=0)
    assert len(corpus.target_vocab) == 2 + 2 + 285
    assert all(corpus.val.target[row].tolist() == [UNK, 3, 2, EOS] for row in range(15))
    assert (np.diff(np.bincount(corpus.train.source.tokens)[2:]) <= 0).all()
    assert len(prepare(vocab_size=10).target_vocab) == 10


def test_blocks_do_not_change_the_ids(monkeypatch):
    whole = prepare(max_len=2).train.target.tokens.copy()
    monkeypatch.setattr(build, "_BLOCK", 100)
    assert (prepare(write("copy.tsv", ROWS), max_len=2).train.target.tokens == whole).all()


def test_a_language_model_is_one_stream_with_a_unigram_baseline():
    corpus = prepare(
        write("text.txt", ["a a b", "", "a <unk>"]), val_data=write("val.txt", ["b c"]), task="lm"
    )
    assert corpus.train.source is corpus.source_vocab is None
    assert corpus.train.target.tokens.tolist() == [2, 2, 3, EOS, 2, UNK, EOS]
    assert corpus.baseline == pytest.approx(-math.log(2 / 11 * 2 / 11 * 3 / 11) / 3)


def test_given_validation_data_is_checked_for_overlap():
    notes = describe(val_data=write("val.tsv", ["say 1\tx", "say 2\ty", "new\tz"])).notes
    assert "2 validation sources also occur in the training data." in notes


def test_a_rerun_reads_no_text_until_the_data_changes(monkeypatch):
    loads, load = [], loading.load
    monkeypatch.setattr(loading, "load", lambda *args: loads.append(args) or load(*args))
    first = describe()
    task = sweep_seq2seq.task("pairs.tsv")
    task.describe(Path("cache"))
    folder = task.prepare(Path("cache"))
    assert describe() == first
    assert sweep_seq2seq.task("pairs.tsv").prepare(Path("cache")) == folder
    assert len(loads) == 2
    write("pairs.tsv", [row.replace("say", "sax") for row in ROWS])
    assert "sax" in prepare().source_vocab.tokens


@pytest.mark.parametrize("victim", ["summary.json", "*/corpus.json", "*/train.target.tokens.npy"])
def test_a_damaged_cache_is_made_again(victim):
    tokens = prepare().train.target.tokens.copy()
    next(Path("cache").glob(victim)).write_bytes(b"{")
    assert (prepare().train.target.tokens == tokens).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "a"}, "--target means nothing without --data"),
        ({"task": "lm"}, "--task lm needs text"),
        ({"data": "a", "target": "b", "task": "lm"}, "takes no --target"),
        ({"data": "a", "vocab_size": 1}, "--vocab-size 1 is out of range"),
        ({"data": "a", "vocab_size": 0, "tokenizer": "bpe"}, "cannot be 0"),
        ({"data": "a", "max_len": 0}, "--max-len 0 is out of range"),
        ({"data": "a", "columns": "en"}, "--columns en must name"),
        ({"data": "a", "encoding": "klingon"}, "--encoding klingon is unknown"),
    ],
)
def test_bad_options_are_refused_before_any_file_is_read(options, message):
    with pytest.raises(SweepError, match=message):
        sweep_seq2seq.task(**options)


def test_what_cannot_be_split_is_refused():
    with pytest.raises(SweepError, match=r"few\.tsv ends after 3 pairs, too few to split"):
        describe(write("few.tsv", ROWS[:3]))
    with pytest.raises(SweepError, match="same source"):
        describe(write("same.tsv", [f"a\tb{n}" for n in range(20)]))


@pytest.mark.skipif(not SHARED.is_dir(), reason="needs ../shared/data")
@pytest.mark.parametrize(
    ("data", "target", "pairs", "text"),
    [
        ("tatoeba/cmn.txt", None, 29_155, "你好。"),
        ("tatoeba/en_fr.csv", None, 11_391, "Va !"),
        ("cornell/raw", None, 467, "They do not!"),
        ("cornell/pairs/test.enc", "cornell/pairs/test.dec", 29_957, "’"),
        ("jsonl/wmt_en_ro.val.json", None, 16, "Fostul șef"),
    ],
)
def test_real_corpora_load_with_no_options(data, target, pairs, text):
    read = sweep_seq2seq.task(SHARED / data, target and SHARED / target).recipe.files.read()
    assert len(read) == pairs
    assert any(text in line for line in read.targets)


def test_sampling_more_candidates_than_there_are_tokens_is_no_new_point():
    task = sweep_seq2seq.task("pairs.tsv")
    assert task.resolve({"num_sampled": 512}) == task.resolve({}) != task.resolve({"num_sampled": 64})
