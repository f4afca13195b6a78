"""Reports say what was understood, every file is accounted for, and every option acts."""

import html
import json
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save

from tests.e2e.folders import ANIMALS, each, lay_out, masks, npy, photos, rng, table
from tests.e2e.support import found, good, read, refusal, report, run, text, write, zip_of

PETS = photos("{s}/{c}/{}.jpg", s=("train", "val"), c=ANIMALS)
DICOM = bytes(128) + b"DICM" + rng.bytes(500)


def test_a_report_begins_with_what_was_understood():
    lay_out(PETS | each("train/cat/{}.txt", b"a cat"))
    assert text("check", "d", "--html", "page.html").splitlines()[:9] == [
        "PASS: none of the 24 records are bad.",
        "Read 2 inputs as images. Skipped: 4 files.",
        "  Layout        a folder for each class (guessed)",
        "  Splits        train (12), val (12)",
        "  Data          image files of 32x48",
        "  Labels        the names of the folders (guessed)",
        "  Classes       3: cat, dog, owl (guessed)",
        "  Not checked   captions (4 files)",
        "  Baseline      none was compared",
    ]
    assert b"<dt>Classes</dt><dd>3: cat, dog, owl (guessed)</dd>" in read("page.html")
    write("good.json", run("check", "d", "--json").stdout)
    assert "  Baseline      compared with good.json\n" in text("check", "d", "--baseline=good.json")


def test_the_description_of_named_arrays():
    np.savez("a.npz", x=rng.random((9, 4, 5), dtype="f4"), w=np.ones(9), y=np.arange(9) % 3)
    dataset = report("check", "a.npz")["dataset"]
    assert [(f["name"], f["role"], f["type"], f["shape"]) for f in dataset["fields"]] == [
        ("x", "data", "float32", [4, 5]),
        ("w", "plain", "float64", []),
        ("y", "label", "int64", []),
    ]
    assert dataset["classes"] == {"count": 3, "names": []}
    assert dataset["guessed"] == ["data", "labels", "classes"]
    stated = report("check", "a.npz", "--data=x", "--label=y", "--classes=5", "--ignore=zero-tail")
    assert stated["dataset"]["guessed"] == []
    assert stated["dataset"]["classes"]["count"] == 5
    assert stated["dataset"]["not_checked"] == ["the rule zero-tail, which is off"]


def test_names_from_the_data_stay_text():
    lay_out(photos("{c}/{}.jpg", c=("<b>", "\033[2J")) | {"x\033.\033<i>": b"?"})
    assert "\033" not in text("check", "d", "--html", "page.html")
    assert b"<i> files" not in read("page.html")
    assert "2J, <b> (guessed)" in html.unescape(read("page.html").decode())
    assert b"2J, <b>" not in read("page.html")


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("scan.dcm", DICOM, "DICOM"),
        ("IM0001", DICOM, "DICOM"),
        ("brain.nii", bytes(344) + b"n+1\0" + rng.bytes(99), "NIfTI"),
        ("data.mdb", bytes(16) + b"\xde\xc0\xef\xbe" + rng.bytes(99), "LMDB"),
        ("more.7z", b"7z\xbc\xaf\x27\x1c" + rng.bytes(99), "7z"),
        ("game.ki2", "▲７六歩 △３四歩\n".encode(), "KI2"),
    ],
)
def test_a_file_of_a_known_dataset_format_fails_however_small(name, content, kind):
    write(f"d/{name}", content)
    advice = refusal("check", f"d/{name}").split("this is ")[1]
    assert refusal("check", "d").endswith(f"d/{name} is {advice}")
    write("d/a.hcpe", good(1000))
    document = report("check", "d", status=1)
    assert document["unread"] == [
        {"kind": kind, "files": 1, "bytes": len(content), "examples": [f"d/{name}"]}
    ]
    assert (document["skipped"], document["findings"][0]["severity"]) == (0, "error")
    assert report("check", "d", "--exclude", name)["skipped"] == 1
    report("check", "d", "--warn", "unread-data")


@pytest.mark.parametrize("name", ["truth.tsv", "labels.json", "games.sgf"])
def test_notes_beside_self_play_only_warn(name):
    write("d/a.hcpe", good(100))
    write(f"d/{name}", b"(;GM[1])\n")
    assert [f["severity"] for f in report("check", "d")["findings"]] == ["warning"]
    write("d/x.npy", npy(np.ones((50, 3), np.float32).cumsum(0)))
    report("check", "d", status=0 if name == "games.sgf" else 1)


def test_unknown_files_fail_only_if_they_outweigh_the_data():
    write("d/a.hcpe", good(100))
    write("d/x.foo", rng.bytes(1900))
    write("d/y.bar", rng.bytes(1900))
    assert [f["severity"] for f in report("check", "d")["findings"]] == ["warning"] * 2
    report("check", "d", "--deny", "unread-data", status=1)
    write("d/z.bar", b"?")
    document = report("check", "d", status=1)
    assert [(g["kind"], g["files"]) for g in document["unread"]] == [
        (".bar files", 2),
        (".foo files", 1),
    ]


COMPANIONS = (
    "README.md LICENSE run.log train.py config.json params.yaml requirements.txt Makefile "
    ".github/workflows/ci.yml .gitignore .DS_Store Thumbs.db __pycache__/a.pyc logs/log.txt "
    "events.out.tfevents.123.host model.onnx yolov8n.pt checkpoints/1000.pth best_model.h5 "
    "pytorch_model.bin model.pkl paper.pdf notebook.ipynb history.csv _SUCCESS"
)


@pytest.mark.parametrize(
    "data", [{"a.hcpe": good(100).tobytes()}, {"a.npy": npy(rng.random((9, 4)))}, PETS]
)
def test_logs_code_weights_and_plots_do_not_alarm(data):
    companions = {
        name: b"" if name == "_SUCCESS" else b"words\n" * 999 for name in COMPANIONS.split()
    }
    companions["model.safetensors"] = save({"w": np.full((2, 999), np.nan, "f4")})
    companions |= photos("plots/{}.png", range(9)) | photos("cover{}.png", [1])
    document = report("check", lay_out(data | companions))
    assert (document["unread"], document["findings"]) == ([], [])
    assert document["skipped"] == len(companions)


def test_unread_files_are_found_in_archives_and_by_parts():
    write("d.zip", zip_of({"a.hcpe": good(100).tobytes(), "s/1.dcm": DICOM}))
    whole = report("check", "d.zip", status=1)
    assert whole["unread"][0]["examples"] == ["d.zip: s/1.dcm"]
    for part in range(2):
        write(f"{part}.json", run("check", "d.zip", "--part", f"{part}/2", "--json").stdout)
    merged = report("merge", "0.json", "1.json", status=1)
    assert [merged[key] for key in ("dataset", "unread", "skipped", "findings")] == [
        whole[key] for key in ("dataset", "unread", "skipped", "findings")
    ]


def test_an_image_that_is_not_decoded_is_no_pass():
    lay_out(PETS | {"train/cat/0.jpg": b"\0\0\0\x14ftypavif" + bytes(8)})
    assert found(report("check", "d", status=1)) == [(0, "unread-data"), (0, "wrong-extension")]


@pytest.mark.parametrize(
    "options",
    [
        ("--classes", 3),
        ("--ignore-label", 255),
        ("--masks", "."),
        ("--mask-suffix", "_m"),
        ("--columns", "a,b"),
        ("--root", "."),
        ("--encoding", "gbk"),
        ("--include", "*.npy"),
    ],
)
def test_an_option_with_nothing_to_act_on_is_refused(options):
    np.save("x.npy", rng.random((10, 8, 8)))
    assert "has nothing to act on" in refusal("check", "x.npy", *options)


def test_idle_options_of_other_inputs_and_commands():
    write("s/a.hcpe", good(100))
    lay_out(PETS)
    np.save("rows.npy", rng.random((10, 8)))
    for command in (
        ("check", "s", "--shape", "3x3"),
        ("check", "s", "--include", "*.hcpe", "--include", "*.psv"),
        ("check", "d", "--label", "y"),
        ("check", "d", "--id", "name"),
        ("clean", "s", "-o", "out", "--shard-records", 5),
        ("convert", "rows.npy", "-o", "out", "--fit", "pad"),
    ):
        assert "has nothing to act on" in refusal(*command)
    report("check", "s", "--include", "*.hcpe", "--exclude", "*.tmp", "--label", "none")
    report("check", lay_out(photos("{}.jpg"), "test"), "--classes", 3)


def files_in(folder):
    paths = (p for p in Path(folder).rglob("*") if p.is_file() and p.name != ".shardvet-files")
    return {str(p.relative_to(folder)): p.read_bytes() for p in paths}


def test_clean_carries_the_parts_of_a_dataset_and_names_the_rest():
    parts = each("{c}/{}.txt", b"a caption", c=ANIMALS) | each("cat/{}.jpg.json", b'{"url": ""}')
    parts |= {"LICENSE": b"terms", "README.md": b"Pets", "classes.txt": b"cat\ndog\nowl\n"}
    files = photos("{c}/{}.jpg", c=ANIMALS) | parts
    files["meta/train.txt"] = b"cat/0\r\ncat/1\r\ndog/1\r\n"
    files = {name if name.startswith("meta") else f"images/{name}": v for name, v in files.items()}
    lay_out(files | {"images/cat/1.jpg": b"", "train.py": b"pass\n"})
    write("private", b"a secret")
    Path("d/COPYING").symlink_to("../private")
    document = report("clean", "d", "-o", "out")
    kept = {name: content for name, content in files.items() if "cat/1." not in name}
    assert files_in("out") == kept | {"meta/train.txt": b"cat/0\r\ndog/1\r\n"}
    assert "2 files were left behind: COPYING, train.py." in document["notes"]
    report("clean", "d", "-o", "out", "--force")


def test_clean_copies_the_images_of_a_table():
    rows = [(f"p{i}", -1 if i == 5 else i % 2) for i in range(20)]
    images = photos("train_images/p{}.jpg", range(20))
    lay_out(images | {"train.csv": table(("id", "label"), rows)})
    report("clean", "d", "-o", "out")
    del images["train_images/p5.jpg"], rows[5]
    assert files_in("out") == images | {"train.csv": table(("id", "label"), rows)}

    sides = report("clean", "d", "-o", "sides", "--split", "a=0.5,b=0.5")["split"]
    for side, count in sides.items():
        assert report("check", f"sides/{side}")["records"] == count
        assert len(files_in(f"sides/{side}")) == count + 1


def test_clean_drops_a_mask_with_its_image():
    files = photos("images/{}.jpg", range(12)) | masks("masks/{}.npy", range(12))
    report("clean", lay_out(files | {"images/3.jpg": b""}), "-o", "out")
    assert files_in("out") == {name: v for name, v in files.items() if "/3." not in name}


def test_a_licence_is_carried_once():
    for folder in "ab":
        lay_out({f"{folder}.hcpe": good(9).tobytes(), "LICENSE": folder.encode()}, folder)
    report("clean", "a", "-o", "out/", "--skip-existing")
    report("clean", "b", "-o", "out/", "--skip-existing")
    assert sorted(files_in("out")) == ["LICENSE", "a.hcpe", "b.hcpe"]
    assert (
        json.loads(run("clean", "a", "-o", "out/", "--skip-existing", "--json").stdout)["bad"] == 0
    )


def test_reports_inside_the_folder_are_no_unread_data():
    lay_out(photos("{}.jpg"))
    for _ in range(2):
        write("d/a.json", run("check", "d", "--json", "--junit", "d/b.xml").stdout)
        assert report("check", "d")["unread"] == []
