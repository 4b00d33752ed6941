import csv
import gzip
import io
import json
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sweep import SweepError
from sweep_seq2seq.corpus.pairs import read_cmudict
from sweep_seq2seq.corpus.recipe import Recipe
from sweep_seq2seq.corpus.text import tidy

PAIRS = [
    ("Go.", "Va !"),
    ("NA", "null"),
    ("Well, I’m here.", "Eh bien, je suis là."),
    ('He said "no".', "Il a dit « non » ; voilà."),
    ("It is 5 degrees.", "Il fait très froid cet été."),
    ("Where is the school?", "Où est l'école ?"),
]
TABBED = "".join(f"{source}\t{target}\n" for source, target in PAIRS)


def table(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(name, content, target=None, **options):
        for file, text in ((name, content), ("target.txt", target)):
            if text is not None:
                (tmp_path / file).write_bytes(text.encode() if isinstance(text, str) else text)
        aligned = None if target is None else tmp_path / "target.txt"
        return Recipe.of(data=tmp_path / name, target=aligned, **options).files.read()

    return read


def rows(pairs):
    return list(zip(pairs.sources, pairs.targets, strict=True))


SAVED = {
    "clean.tsv": TABBED,
    "bom.txt": "\ufeff" + TABBED,
    "crlf.tsv": TABBED.replace("\n", "\r\n"),
    "mac.tsv": TABBED.replace("\n", "\r"),
    "blank_rows.tsv": "\n" + TABBED.replace("\n", "\n\t\n\n"),
    "extra_column.tsv": TABBED.replace("\n", "\tCC-BY 2.0\n"),
    "ids.tsv": "".join(f"{n}\t{a}\t{n + 70}\t{b}\n" for n, (a, b) in enumerate(PAIRS)),
    "header.tsv": "source\ttarget\n" + TABBED,
    "joined.tsv": "en\tro\n" + TABBED + "en\tro\n",
    "swapped.tsv": "Target\tSource\n" + "".join(f"{b}\t{a}\n" for a, b in PAIRS),
    "spreadsheet.tsv": table(PAIRS, delimiter="\t"),
    "windows.tsv": TABBED.encode("cp1252"),
    "utf16.txt": TABBED.encode("utf-16"),
    "decomposed.tsv": TABBED.replace("é", "e\u0301"),
    "packed.tsv.gz": gzip.compress(TABBED.encode()),
    "fast_align.txt": TABBED.replace("\t", " ||| "),
    "bare.csv": table(PAIRS),
    "header.csv": table([("English words/sentences", "French words/sentences"), *PAIRS]),
    "quoted.csv": table([("en", "fr"), *PAIRS], quoting=csv.QUOTE_ALL),
    "semicolons.csv": "sep=;\n" + table([("en", "fr"), *PAIRS], delimiter=";"),
    "titled.csv": "My phrases,\n\n" + table([("en", "fr"), *PAIRS]),
    "pandas.csv": table([("", "en", "fr"), *((n, *pair) for n, pair in enumerate(PAIRS))]),
    "pandas_unnamed.csv": table([("", 0, 1), *((n, *pair) for n, pair in enumerate(PAIRS))]),
    "named_ids.csv": table([("pair_id", "en", "fr"), *(("x" * (n + 1), *p) for n, p in enumerate(PAIRS))]),
    "coded_ids.tsv": "".join(f"train-{n}\t{a}\t{b}\n" for n, (a, b) in enumerate(PAIRS)),
    "nested.jsonl": "\n".join(json.dumps({"id": "a", "translation": {"en": a, "fr": b}}) for a, b in PAIRS),
    "array.json": json.dumps([{"output": b, "input": a, "by": "me"} for a, b in PAIRS], indent=2),
}


@pytest.mark.parametrize("name", SAVED)
def test_however_a_file_is_saved_it_gives_the_same_pairs(read, name):
    pairs = read(name, SAVED[name])
    assert (rows(pairs), pairs.dropped) == (PAIRS, 0)


@pytest.mark.parametrize("separator", "\t,;")
@pytest.mark.parametrize(
    "odd",
    [
        [('"Stop', "Halte")],
        [("A", 'B"')],
        [('"Hi" he said', "Salut")],
        [('"A', "B"), *[("C", "D")] * 2, ("E", 'F"')],
    ],
)
def test_a_stray_quote_is_text(read, separator, odd):
    pairs = [("One", "Un"), *odd, ("Two", "Deux")]
    assert rows(read("a.csv", "".join(separator.join(pair) + "\n" for pair in pairs))) == pairs


def test_a_quotation_in_a_tabbed_file_keeps_its_quotes(read):
    assert rows(read("a.tsv", 'Yes, go.\tOui\n"No, stay."\t"Non"\n'))[1] == ('"No, stay."', '"Non"')


def test_only_a_real_newline_ends_a_line(read):
    pairs = read("a.txt", "a\u2028b\nc\x85d\re\n", target="x\x0cy\nz\n")
    assert rows(pairs) == [("a b", "x y"), ("c d e", "z")]


cells = st.text('ab é,;"\n\t|', min_size=1, max_size=8).map(lambda text: f"x{text}.")


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.tuples(cells, cells), min_size=1, max_size=6), st.sampled_from(",;"))
def test_what_a_csv_writer_wrote_is_read_back(tmp_path_factory, pairs, separator):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes(table([("en", "fr"), *pairs], delimiter=separator).encode())
    assert rows(Recipe.of(data=path, encoding="utf-8").files.read()) == [tuple(tidy(pair)) for pair in pairs]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.text('a1 ,;"\n\t{}[]:#', max_size=30),
    st.sampled_from(["x.csv", "x.txt", "x.json"]),
    st.sampled_from([{}, {"columns": "a,2"}, {"columns": "2,1"}, {"task": "lm"}]),
)
def test_any_text_gives_pairs_or_a_message_that_names_the_file(tmp_path_factory, text, name, options):
    path = tmp_path_factory.getbasetemp() / name
    path.write_text(text)
    try:
        assert all(Recipe.of(data=path, **options).files.read().targets)
    except SweepError as error:
        assert name in str(error)


def test_columns_go_by_name_number_or_nested_key(read):
    swapped = [(b, a) for a, b in PAIRS]
    assert rows(read("a.csv", table([("Foo", "Bar"), *PAIRS]), columns="bar, foo")) == swapped
    assert rows(read("a.tsv", TABBED, columns="2,1")) == swapped
    assert rows(read("a.jsonl", SAVED["nested.jsonl"], columns="translation.fr,translation.en")) == swapped


def test_pairs_that_lack_a_side_are_dropped_and_counted(read):
    for pairs in (
        read("a.tsv", "A\tB\n\tC\nD\t\n\nE\tF\n"),
        read("a.txt", "A\n\nD\n\nE\n", target="B\nC\n\n\nF\n\n\n"),
        read("a.jsonl", '{"a":"A","b":"B"}\n{"a":null,"b":"C"}\n{"a":"D"}\n{"a":"E","b":"F"}'),
    ):
        assert (rows(pairs), pairs.dropped) == ([("A", "B"), ("E", "F")], 2)


def test_blank_rows_in_one_aligned_file_do_not_shift_the_pairs(read):
    assert rows(read("a.txt", "A\n\nC\n", target="B\nD\n")) == [("A", "B"), ("C", "D")]


def test_a_language_model_reads_lines_whatever_they_contain(read):
    assert read("a.txt", "a,b\n\n c\td \n", task="lm").targets == ["a,b", "c d"]
    assert read("a.jsonl", '{"id": 1, "text": "a b"}', task="lm").targets == ["a b"]
    assert read("a.csv", 'id,text\n1,"a, b"\n2,c\n', task="lm").targets == ["a, b", "c"]


def test_the_cornell_folder_pairs_each_line_with_its_reply(tmp_path):
    said = {
        "L1": "Café’s open — really?",
        "L2": "It’s a naïve question.",
        "L3": "Good.",
        "L5": "Why?",
        "L6": "",
    }
    lines = [" +++$+++ ".join([key, "u0", "m0", "ANN", text]) for key, text in said.items()]
    (tmp_path / "movie_lines.txt").write_bytes("\n".join(lines).encode("cp1252"))
    (tmp_path / "movie_conversations.txt").write_text(
        "u0 +++$+++ u2 +++$+++ m0 +++$+++ ['L1', 'L2', 'L3']\n"
        "u0 +++$+++ u2 +++$+++ m0 +++$+++ ['L4', 'L5', 'L6', 'L7']\n"
    )
    pairs = Recipe.of(data=tmp_path).files.read()
    assert (rows(pairs), pairs.dropped) == ([(said["L1"], said["L2"]), (said["L2"], said["L3"])], 3)


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.tsv", "A\tB\nC\tD\nE\n", {}, "a.tsv, line 3: expected a source and a target separated by a tab"),
        ("a.txt", "One, two.\nThree.\nFour.\n", {}, "a.txt, line 1: .* add --target"),
        ("a.csv", "en,fr\nA,B\nC,D\nWell, no,Non\n", {}, "a.csv, line 4: expected 2 columns, found 3"),
        ("a.csv", "en,fr\nA,B\n", {"columns": "en,de"}, "line 1: there is no column 'de', only 'en', 'fr'"),
        ("a.tsv", "A\tB\n", {"columns": "1,3"}, "there is no column 3, only 2"),
        ("a.txt", "A\nB\nC\n", {"target": "A\nB\n"}, "a.txt, line 3: .* has 3 lines and target.txt has 2"),
        ("a.txt", "A\n\nB\n", {"target": "A\nB\n\n"}, "a.txt, line 2: this line is blank in only one"),
        ("a.tsv", " \n", {}, "a.tsv is empty"),
        ("a.tsv", None, {}, "--data .*a.tsv does not exist"),
        ("a.jsonl", '{"a":"A","b":"B"}\n\n{"a":', {}, "a.jsonl, line 3: .* not valid JSON"),
        ("a.jsonl", '{"a":"A","b":"B","c":"C"}', {}, "'a', 'b', 'c'. Name them with --columns"),
        ("a.tsv", b"A\tB\n\xe9\tC\n", {"encoding": "utf-8"}, "a.tsv, line 2: byte 0xe9 .* --encoding"),
        ("a.tsv.gz", gzip.compress(TABBED.encode())[:-9], {}, "damaged gzip"),
        ("a.xlsx", b"PK\x03\x04" + bytes(range(256)), {}, "does not look like text"),
    ],
)
def test_a_bad_file_gets_a_message_with_the_place_and_the_cause(read, name, content, options, message):
    with pytest.raises(SweepError, match=message):
        read(name, content, **options)


def test_cmudict_has_variants_but_no_stress_and_its_package_is_not_imported():
    pairs = rows(read_cmudict())
    assert [phonemes for word, phonemes in pairs if word == "hello"] == ["HH AH L OW", "HH EH L OW"]
    assert ("aalborg", "AO L B AO R G") in pairs  # its line has a comment
    assert len(set(pairs)) == len(pairs)
    assert len(set(" ".join(phonemes for _, phonemes in pairs).split())) == 39
    assert "cmudict" not in sys.modules
