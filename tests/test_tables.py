import pytest

from handrail.errors import InputError
from handrail.tables import read_rows

WANTED = [{"text": "我很累, 真的很累", "route": "dialogue"}]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "gb18030"])
@pytest.mark.parametrize(
    "content",
    [
        'text,route\r\n"我很累, 真的很累",dialogue\r\n',
        "Exported messages\n\n Text ;ROUTE\n;\n我很累, 真的很累;dialogue\n\n",
        "text\troute\r我很累, 真的很累\tdialogue",
        '\n{"Text": "我很累, 真的很累", "route": "dialogue", "category": null}\n\n',
        '[\n {"text": "我很累, 真的很累",\n  "route": "dialogue"}\n]',
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, content, encoding):
    (path := tmp_path / "rows.txt").write_bytes(content.encode(encoding))
    assert [row.fields for row in read_rows(path, ["text"])] == WANTED


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"a,b\n1,2", "no header row"),
        (b"text,route\none, two,dialogue", "line 2: more cells"),
        (b'text\n"never closed\nnext', "unexpected end"),
        (b'{"text": "a"}\n{"text": ', "line 2: not valid JSON"),
        (b'{"text": ' + b"[" * 100_000, "nested"),
        (bytes(range(256)) * 4, "binary|not valid"),
    ],
    ids=range(7),
)
def test_a_broken_file_is_refused_with_its_cause(tmp_path, content, cause):
    (path := tmp_path / "rows.txt").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_rows(path, ["text"])
