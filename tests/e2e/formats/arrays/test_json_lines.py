import gzip
import json

import numpy as np
import pytest

from tests.e2e.columnar import rules, tensors
from tests.e2e.support import found, read, report, without_run, write


def rows(count=40):
    return [
        {
            "x": [[i, 1], [2, i / 2 if i % 2 else 3]],
            "label": i % 3,
            "text": f"ü\n{i}",
            "m": {"a": i},
        }
        for i in range(count)
    ]


def lines(records):
    return "".join(f"{json.dumps(record)}\n" for record in records).encode()


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text,
        lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"),
        lambda text: b"\n" + text.replace(b"}\n", b"}\n \n").rstrip(),
        gzip.compress,
    ],
)
def test_the_values_are_those_that_python_reads(save):
    assert report("convert", write("a.jsonl", save(lines(rows()))), "-o", "out")["findings"] == []
    shard = tensors("out")
    assert np.array_equal(shard["data"], [row["x"] for row in rows()])
    assert shard["label"].tolist() == [row["label"] for row in rows()]
    assert shard["text"].tobytes().decode() == "".join(row["text"] for row in rows())
    assert shard["m"].tobytes().decode() == "".join(json.dumps(row["m"]) for row in rows())


@pytest.mark.parametrize(
    ("line", "rule"),
    [
        (b'{"x": [[1, 2], [3, 4]], "label": 1, "text": "a"', "record-corrupt"),
        (b'{"x": [[1, 2], [3, 4]], "label": 1}{"x": 1}', "record-corrupt"),
        (b"[1, 2]", "record-corrupt"),
        (b'{"x": ' + b"[" * 5000, "record-corrupt"),
        (b'{"x": [[1, 2], [3, 4]], "label": 1, "text": "\xff"}', "record-corrupt"),
        (b'{"x": [[1, 2], [3, NaN]], "label": 1, "text": "a", "m": {}}', "non-finite"),
        (b'{"x": [[1, 2], [3, 4]], "label": 1, "text": "N", "m": {"a": NaN}}', "non-finite"),
        (b'{"x": [[1, 2], [3]], "label": 1, "text": "a", "m": {}}', "shape-mismatch"),
        (b'{"x": [[1, 2], [3, 4]], "label": "1", "text": "a", "m": {}}', "wrong-type"),
        (b'{"x": [[1, 2], [3, 4]], "label": 1.5, "text": "a", "m": {}}', "label-range"),
        (b'{"x": [[1, 2], [3, 4]], "text": "a", "m": {}}', "missing-part"),
    ],
)
@pytest.mark.parametrize("place", [0, 40])
def test_a_bad_line_is_found_and_dropped(line, rule, place):
    write("a.jsonl", lines(rows()[:place]) + line + b"\n" + lines(rows()[place:]))
    document = report("clean", "a.jsonl", "-o", "b.jsonl", "--max-bad", "5%")
    assert found(document) == [(place, rule)]
    assert read("b.jsonl") == lines(rows())


def test_ordinary_text_data_is_quiet():
    chats = [
        {"id": 2**60 + i, "turns": [{"say": "a"}] * i, "tags": ["a"] * (i % 3), "ids": [1] * i}
        | ({"score": None if i % 3 else 0.5} if i % 2 else {})
        for i in range(60)
    ]
    assert report("check", write("a.jsonl", lines(chats)))["findings"] == []


def test_an_option_may_name_a_key_in_an_object():
    write("a.jsonl", lines(rows()))
    document = report("check", "a.jsonl", "--label", "m.a", "--classes", 39, status=1)
    assert found(document) == [(39, "label-range")]


def test_a_large_file_gives_one_result_at_any_thread_count():
    write("a.jsonl", lines(rows(30_000)).replace(b'{"a": 20000}', b"{") + b'{"x": [[1')
    documents = [report("check", "a.jsonl", "--threads", threads, status=1) for threads in (1, 4)]
    assert found(documents[0]) == [(20_000, "record-corrupt"), (30_000, "record-corrupt")]
    assert without_run(documents[0]) == without_run(documents[1])


def test_logs_and_findings_beside_data_are_no_data():
    write("d/metrics.jsonl", b'{"loss": NaN}\n')
    np.save("d/a.npy", np.array([[1.0, np.nan], [2, 3]]))
    report("check", "d", "--findings", "bad.jsonl", status=1)
    write("d/bad.jsonl", read("bad.jsonl"))
    assert report("check", "d", status=1)["records"] == 2


def test_images_that_are_not_opened_do_not_pass_in_silence():
    write("a.jsonl", lines([{"image": "pictures/1.jpg"}]))
    assert rules(report("check", "a.jsonl")) == {"unchecked"}
    assert rules(report("check", "a.jsonl", "--root", ".", status=1)) == {"missing-part"}
