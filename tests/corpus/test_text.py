from pathlib import Path

import pytest

from sweep import SweepError
from sweep_seq2seq.corpus.text import decode

CHINESE = "Hello.\t你好，我们今天晚上一起去看电影吧。\n" * 40


def test_one_damaged_byte_is_named_rather_than_garbling_the_rest():
    with pytest.raises(SweepError, match="line 41: byte 0xe5 is not utf-8"):
        decode(CHINESE.encode() + b"a\t\xe5 \n" + CHINESE.encode(), Path("pairs.tsv"))


@pytest.mark.parametrize("encoding", ["gb18030", "utf-16"])
def test_a_sound_file_in_another_encoding_is_read(encoding):
    assert decode(CHINESE.encode(encoding), Path("pairs.tsv")).body == CHINESE
