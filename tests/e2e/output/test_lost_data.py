"""Ways in which a run could lose data, or write it twice, and still exit with 0."""

import os
import shlex
import shutil
import subprocess
import xml.etree.ElementTree as ET
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import zstandard

from tests.e2e import games
from tests.e2e.arrays import digits, npy, npz, picture, tree
from tests.e2e.kinds import KINDS
from tests.e2e.support import (
    DATA,
    HCPE,
    PROGRAM,
    good,
    read,
    refusal,
    report,
    run,
    snapshot,
    spoiled,
    tar_of,
    text,
    write,
    zip_of,
)


class TestGlobAfterAnOption:
    @pytest.fixture(autouse=True)
    def files(self):
        for i, name in enumerate(["a.hcpe", "b.hcpe", "B2.hcpe", "w1/x.hcpe", "w2/x.hcpe"]):
            write(name, good(50, 50 * i))
        write("force.ini", b"force = true\n")

    @pytest.mark.parametrize(
        "words",
        [
            "clean --force -o a.hcpe b.hcpe",
            "clean -o a.hcpe b.hcpe --force",
            "clean --force -o a.hcpe B2.hcpe",
            "clean --force -o w1/x.hcpe w2/x.hcpe",
            "clean --config force.ini -o a.hcpe b.hcpe",
            "clean -o out.hcpe --force --rejects a.hcpe b.hcpe",
            "check --force --rejects a.hcpe b.hcpe",
            "convert --force -o a.hcpe b.hcpe",
        ],
    )
    def test_the_first_match_is_not_replaced(self, words):
        assert "put the option after the inputs" in refusal(*words.split())

    def test_nor_the_first_of_unlike_matches(self):
        write("d1/a.hcpe", good(9))
        write("d2/b.psv", good(9))
        write("d1/b/c.hcpe", good(9))
        assert "glob" in refusal("clean", "--force", "-o", "d1/a.hcpe", "d1/b")
        shutil.rmtree("d1/b")
        assert "glob" in refusal("clean", "--force", "-o", "d1/a.hcpe", "d2/b.psv")

    def test_nor_a_folder_of_shards_or_an_image(self):
        for name in "st":
            report("convert", "a.hcpe", "-o", name)
            picture(f"{name}.png", digits()[0][0])
        assert "glob" in refusal("convert", "--force", "-o", "s", "t")
        assert "glob" in refusal("check", "--force", "--html", "s.png", "t.png")

    @pytest.mark.parametrize(
        ("words", "source", "output"),
        [
            ("--force --output=a.hcpe b.hcpe", "b.hcpe", "a.hcpe"),
            ("b.hcpe --force -o a.hcpe", "b.hcpe", "a.hcpe"),
            ("--force -o b.hcpe a.hcpe", "a.hcpe", "b.hcpe"),
            ("--force -o a.hcpe w1", "w1/x.hcpe", "a.hcpe"),
        ],
    )
    def test_what_no_glob_gives_is_replaced(self, words, source, output):
        report("clean", *words.split())
        assert read(output) == read(source)


class TestSourcesOfAMirror:
    def extend(self, source, **options):
        return report("clean", source, "-o", "out/", "--skip-existing", **options)

    @pytest.mark.parametrize("count", [50, 4000, 9000])
    def test_another_source_of_the_same_name_is_refused(self, count):
        write("w1/a.hcpe", good(4000))
        write("w2/a.hcpe", good(count, 5000))
        report("clean", "w1", "-o", "out/")
        assert "other data" in refusal("clean", "w2", "-o", "out/", "--skip-existing")

    @pytest.mark.parametrize(("name", "pack"), [("a.tar", tar_of), ("a.zip", zip_of)])
    def test_also_in_archives(self, name, pack):
        write(name, pack({"a.hcpe": good(50).tobytes()}))
        self.extend(name)
        assert self.extend(name)["skipped"] == 1
        write(name, pack({"a.hcpe": good(50, 50).tobytes()}))
        assert "other data" in self.extend(name, status=2)["message"]

    @pytest.mark.parametrize("name", ["a.hcpe", "a.dat"])
    def test_a_file_that_someone_else_wrote_is_not_done(self, name):
        write(f"in/{name}", good(50))
        write(f"out/{name}", good(50, 50))
        assert "did not write" in refusal("clean", "in", "-o", "out/", "--skip-existing")

    def test_a_file_that_is_no_data_may_share_its_name(self):
        write("in/a.hcpe", good(50))
        write("in/README", b"These are the games of one worker.\n")
        write("out/README", b"These are the cleaned games.\n")
        assert self.extend("in")["written"] == 50
        assert read("out/README") == b"These are the cleaned games.\n"

    def test_also_paired_files_and_shards(self):
        for worker in range(2):
            write(f"p{worker}/x.npy", npy(digits(20)[0]))
            write(f"p{worker}/y.npy", npy(digits(20, worker)[1]))
            Path(f"s{worker}").mkdir()
            report("convert", write("a.hcpe", good(9, 9 * worker)), "-o", f"s{worker}/shards")
        self.extend("p0")
        assert "other data" in self.extend("p1", status=2)["message"]
        os.utime("out/x.npy", (1, 1))
        assert self.extend("p0")["written"] == 20
        options = ("-o", "m/", "--to", "hcpe", "--skip-existing")
        report("convert", "s0", *options)
        assert report("convert", "s0", *options)["skipped"] == 1
        assert "other data" in refusal("convert", "s1", *options)

    def test_a_source_may_move(self):
        write("w1/a.hcpe", good(4000))
        self.extend("w1")
        shutil.copytree("w1", "w2")
        assert self.extend("w2")["skipped"] == 1

    def test_a_source_that_has_grown_is_written_again(self):
        write("in/a.hcpe", good(4000))
        self.extend("in")
        write("in/a.hcpe", good(4100))
        assert (self.extend("in")["written"], read("out/a.hcpe")) == (4100, read("in/a.hcpe"))
        assert self.extend("in")["skipped"] == 1

    @pytest.mark.parametrize("version", [1, 2])
    def test_a_stored_mirror_is_extended(self, version):
        shutil.copytree(DATA / f"version-{version}/mirror", "out")
        os.utime(write("in/first.hcpe", read("out/first.hcpe")), (1, 1))
        write("in/second.hcpe", good(50))
        document = self.extend("in")
        assert (document["skipped"], document["written"]) == (1, 50)


class TestReachedTwice:
    @pytest.mark.parametrize(
        "words",
        ["d d/e/a.hcpe", "d/e/a.hcpe d", "d d/", "d d/e", "d/e d", "link.hcpe d", "d ./d/e/../e"],
    )
    def test_a_file_is_written_once(self, words):
        write("d/e/a.hcpe", good(50))
        Path("link.hcpe").symlink_to("d/e/a.hcpe")
        document = report("clean", *words.split(), "-o", "out.hcpe")
        assert read("out.hcpe") == read("d/e/a.hcpe")
        assert "read once" in document["notes"][0]

    def test_so_are_archives_shards_and_images(self):
        write("d/a.zip", zip_of({"a.hcpe": good(50).tobytes()}))
        report("convert", "d/a.zip", "-o", "s")
        Path("s").rename("d/s")
        assert report("check", "d/a.zip", "d/s", "d")["records"] == 100
        images, labels = digits(20)
        tree("p/train", images, labels % 2)
        first = min(Path("p").rglob("*.png"))
        for words in (["p", "p/"], [first, "p"], ["p", first]):
            assert report("check", *words)["records"] == 20
        assert "two arguments" in refusal("check", "p", "p/train")

    def test_links_from_two_splits_are_copies(self):
        write("train/a.hcpe", good(50, 10))
        Path("val").mkdir()
        Path("val/a.hcpe").symlink_to("../train/a.hcpe")
        assert report("check", "train", "val", "--dedupe")["rules"]["leak"]["warnings"] == 50


@contextmanager
def held_in_first_file(*arguments):
    """Findings that fill a pipe hold the last pass in in/a.hcpe until the block ends."""
    write("in/a.hcpe", spoiled(200000, range(0, 200000, 20)))
    command = [PROGRAM, *arguments, "--findings", "-", "--threads", "1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        yield process
        process.errors_text = process.communicate()[1].decode()


class TestChangedInputs:
    @pytest.mark.parametrize("count", [100, 200])
    @pytest.mark.parametrize("replaces", [True, False])
    @pytest.mark.parametrize("options", [[], ["--against", "test.hcpe"]])
    def test_a_file_that_is_written_anew(self, count, replaces, options):
        write("in/b.hcpe", good(100, 5000))
        write("test.hcpe", good(200, 7000))
        with held_in_first_file("clean", "in", "-o", "out.hcpe", *options) as process:
            write("new" if replaces else "in/b.hcpe", good(count, 7000))
            if replaces:
                Path("new").replace("in/b.hcpe")
        assert (process.returncode, Path("out.hcpe").exists()) == (2, False)
        assert "in/b.hcpe: it changed" in process.errors_text

    def test_the_file_being_read(self):
        with held_in_first_file("check", "in") as process, open("in/a.hcpe", "r+b") as file:
            file.write(good(5, 99).tobytes())
        assert process.returncode == 2

    def test_an_archive(self):
        write("in/b.tar", tar_of({"b.hcpe": good(9).tobytes()}))
        with held_in_first_file("clean", "in", "-o", "out.hcpe") as process:
            write("in/b.tar", tar_of({"b.hcpe": good(9, 9).tobytes()}))
        assert process.returncode == 2

    def test_an_image_between_two_passes(self):
        images, labels = digits(20)
        tree("photos", images, labels % 2)
        with held_in_first_file("check", "in", "photos", "--dedupe") as process:
            picture(min(Path("photos").rglob("*.png")), images[5])
        assert ".png: it changed" in process.errors_text

    @pytest.mark.parametrize("changes", [True, False])
    def test_an_image_that_a_table_lists(self, changes):
        images, labels = digits(20)
        rows = [f"{picture(f'p/{i}.png', images[i])},{labels[i] % 2}\n" for i in range(10)]
        write("t.csv", "".join(["path,label\n", *rows]).encode())
        options = ("--dedupe", "--max-bad", "50%")
        with held_in_first_file("check", "in", "t.csv", *options) as process:
            if changes:
                picture("p/3.png", images[15])
        assert process.returncode == (2 if changes else 0)

    def test_logs_and_permissions_may_change(self):
        write("in/b.hcpe", good(100))
        write("in/log.txt", b"one\n")
        with held_in_first_file("clean", "in", "-o", "out.hcpe") as process:
            write("in/log.txt", b"two\n")
            os.chmod("in/b.hcpe", 0o600)
        assert process.returncode == 0

    def test_skip_existing_leaves_it_for_the_next_run(self):
        write("in/b.hcpe", good(100))
        with held_in_first_file("clean", "in", "-o", "out/", "--skip-existing") as process:
            write("in/b.hcpe", good(100, 100))
        assert (process.returncode, Path("out/b.hcpe").exists()) == (0, False)


def leaks(document):
    return [f for f in document["findings"] if f["rule"] == "leak"]


def next_command(*arguments):
    return shlex.split(text(*arguments).splitlines()[-1])[1:]


class TestLeaks:
    @pytest.fixture
    def photos(self):
        images, labels = digits(90)
        for i, split in enumerate(("train", "val", "test")):
            tree(f"d/{split}", images[i::3], labels[i::3] % 2)
        original = min(Path("d/val/0").iterdir())
        before = snapshot("d")
        shutil.copy(original, "d/train/1/copy.png")
        return before, str(original.relative_to("d/val"))

    @pytest.mark.parametrize(
        "words",
        ["d --against d/val", "d --against d/val/0", "d --dedupe", "d --dedupe --against d/val"],
    )
    def test_only_the_training_copy_goes(self, photos, words):
        before, original = photos
        (leak,) = leaks(report("check", *words.split(), status=1))
        assert leak["member"] == "train/1/copy.png"
        assert Path(original).name in leak["message"]
        assert run(*next_command("check", *words.split())).returncode == 0
        Path("cleaned/.shardvet-files").unlink()
        assert snapshot("cleaned") == before

    @pytest.mark.parametrize("words", ["d/train --against d", "d/val d/train --dedupe"])
    def test_other_ways_to_name_the_splits(self, photos, words):
        (leak,) = leaks(report("check", *words.split(), status=1))
        assert (leak["member"], photos[1] in leak["message"]) == ("1/copy.png", True)

    def test_the_test_split_outranks_validation(self, photos):
        shutil.copy(f"d/val/{photos[1]}", "d/test/0/copy.png")
        document = report("check", "d", "--dedupe", status=1)
        assert [f["member"] for f in leaks(document)] == ["train/1/copy.png", f"val/{photos[1]}"]

    def test_a_test_set_that_is_all_of_the_input_is_refused(self, photos):
        assert "--dedupe" in refusal("check", "d", "--against", "d/")

    @pytest.mark.parametrize("linked", ["", "train", "val"])
    def test_a_test_set_among_the_inputs_is_never_mixed_in(self, linked):
        write("d/train/a.hcpe", good(20, 10))
        write("d/val/a.hcpe", good(10, 25))
        if linked:
            Path(f"d/{linked}").rename("elsewhere")
            Path(f"d/{linked}").symlink_to("../elsewhere")
        report("clean", "d", "--against", "d/val", "-o", "out/")
        assert read("out/val/a.hcpe") == read("d/val/a.hcpe")
        report("clean", "d", "--against", "d/val", "-o", "a.hcpe")
        report("clean", "d/train", "--against", "d", "-o", "b.hcpe")
        assert read("a.hcpe") == read("b.hcpe") == good(15, 10).tobytes()
        assert report("convert", "d", "--against", "d/val", "-o", "s")["written"] == 15

    def test_shards_of_images_keep_it_as_a_split(self, photos):
        assert report("convert", "d", "--against", "d/val", "-o", "s")["written"] == 90

    def test_splits_within_a_file(self):
        images, labels = digits(60)
        images[3] = images[50]
        npz("a.npz", x_train=images[:40], y_train=labels[:40], x_test=images[40:])
        report("clean", "a.npz", "-o", "b.npz", "--dedupe")
        with np.load("b.npz") as cleaned:
            assert np.array_equal(cleaned["x_train"], np.delete(images[:40], 3, 0))
            assert np.array_equal(cleaned["x_test"], images[40:])

    def test_a_column_of_splits(self):
        rows = [f"{i},{i % 2},{'Training' if i < 30 else 'PublicTest'}\n" for i in range(40)]
        write("a.csv", ("x,label,Usage\n35,1,Training\n" + "".join(rows)).encode())
        assert [f["record"] for f in leaks(report("check", "a.csv", "--dedupe", status=1))] == [0]

    def test_whole_games(self):
        played = games.played()
        write("d/train.hcpe3", games.as_bytes("hcpe3", played[:6]))
        write("d/val.hcpe3", games.as_bytes("hcpe3", played[5:8]))
        report("clean", "d", "-o", "out/", "--dedupe")
        assert read("out/train.hcpe3") == games.as_bytes("hcpe3", played[:5])
        assert read("out/val.hcpe3") == read("d/val.hcpe3")

    def test_positions_at_any_budget(self):
        write("d/train.hcpe", good(30000))
        write("d/val.hcpe", good(10000, 25000))
        report("clean", "d", "-o", "out/", "--dedupe", "--memory", "1M")
        train, val, kept_train, kept_val = (
            [row.tobytes() for row in np.fromfile(f"{folder}/{name}.hcpe", HCPE)]
            for folder in ("d", "out")
            for name in ("train", "val")
        )
        held_out = set(val)
        assert kept_val == list(dict.fromkeys(val))
        assert kept_train == [row for row in dict.fromkeys(train) if row not in held_out]


class TestSideArrays:
    @pytest.fixture(autouse=True)
    def arrays(self):
        rng = np.random.default_rng(0)
        self.x, self.table = rng.random((20, 5)), rng.random((20, 20))
        self.others = {"y": np.arange(20) % 2, "gains": np.arange(20.0), "pairs": self.table}
        npz("sound.npz", x=self.x, **self.others)
        self.x[7, 0] = np.nan
        npz("a.npz", x=self.x, **self.others)

    def test_a_square_table_is_never_cut_on_a_guess(self):
        assert "pairs:per-record=no" in refusal("clean", "a.npz", "-o", "b.npz")
        assert "square" in refusal("clean", "sound.npz", "-o", "b.npz", "--shuffle")
        report("clean", "sound.npz", "-o", "b.npz")

    def test_nor_a_list_beside_square_data(self):
        self.table[7, 0] = np.nan
        npz("c.npz", x=self.table, scale=np.arange(20.0))
        assert "scale:per-record=no" in refusal("clean", "c.npz", "-o", "b.npz")

    @pytest.mark.parametrize("answer", ["yes", "no"])
    def test_the_option_settles_it(self, answer):
        document = report("clean", "a.npz", "-o", "b.npz", "--expect", f"pairs:per-record={answer}")
        with np.load("b.npz") as cleaned:
            expected = np.delete(self.table, 7, 0) if answer == "yes" else self.table
            assert np.array_equal(cleaned["pairs"], expected)
        assert any("per-record" in note and ": gains." in note for note in document["notes"])


class TestNextSteps:
    @pytest.mark.parametrize(
        ("wrong", "option"), [(255, ["--ignore-label", "255"]), (5, ["--classes", "6"])]
    )
    def test_labels_that_are_rejected_in_bulk(self, wrong, option):
        images, labels = digits(100)
        labels = np.where(np.arange(100) % 4, labels % 5, wrong)
        npz("a.npz", x=images, y=labels)
        command = next_command("check", "a.npz", "--classes", 5)
        assert (command[-2:], report(*command)["bad"]) == (option, 0)

    def test_nan_in_bulk(self):
        npz("a.npz", x=digits(100)[0], depth=np.where(np.arange(100) % 3, 1.0, np.nan))
        command = next_command("check", "a.npz")
        assert (command[-1], report(*command)["bad"]) == ("depth:nan=allow", 0)

    def test_moves_missing_in_bulk(self):
        command = next_command("check", write("a.hcpe", spoiled(100, range(30))))
        assert command == ["check", "a.hcpe", "--ignore", "move-missing"]

    def test_the_gate_is_raised_only_as_far_as_needed(self):
        records = good(100)
        records["gameResult"][:25] = 3
        command = next_command("check", write("a.hcpe", records))
        assert (command[-2:], report(*command)["written"]) == (["--max-bad", "25%"], 75)

    def test_a_member_whose_name_starts_with_dashes(self):
        write("a.zip", zip_of({"--a.hcpe": spoiled(100, [5]).tobytes()}))
        show = next(line for line in text("check", "a.zip").splitlines() if " show " in line)
        assert "move-missing" in text(*shlex.split(show)[1:])


class TestZstdOutput:
    @pytest.mark.parametrize("options", [[], ["--shuffle"]])
    def test_it_is_one_frame_at_any_thread_count(self, options):
        write("a.hcpe", spoiled(200000, range(0, 200000, 20)))
        report("clean", "a.hcpe", "-o", "b.hcpe", "--rejects", "r", *options)
        for threads in (1, 3):
            outputs = ["-o", f"{threads}.hcpe.zst", "--rejects", f"r{threads}.zst"]
            report("clean", "a.hcpe", *outputs, "--threads", threads, *options)
        assert read("1.hcpe.zst") == read("3.hcpe.zst")
        assert zstandard.decompress(read("1.hcpe.zst")) == read("b.hcpe")
        assert zstandard.decompress(read("r1.zst")) == read("r")

    @pytest.mark.parametrize("name", ["hcpe3", "binpack", "csv", "npy", "tfrecord"])
    def test_other_formats(self, name):
        source, output = KINDS[name].write("a", range(9)), "b" + KINDS[name].extension
        report("clean", source, "-o", output)
        report("clean", source, "-o", output + ".zst")
        assert zstandard.decompress(read(output + ".zst")) == read(output)


def test_junit_tests_of_different_jobs_have_different_names():
    write("a<.hcpe", good(9))
    write("b.hcpe", good(9))
    jobs = ["a<.hcpe", "b.hcpe", "b.hcpe a<.hcpe", "b.hcpe --dedupe", "b.hcpe --part 0/2"]
    classes = []
    for job in [*jobs, jobs[0]]:
        report("check", *job.split(), "--junit", "r.xml")
        classes.append(ET.parse("r.xml").find(".//testcase").get("classname"))
    assert (len(set(classes)), classes[-1]) == (len(jobs), "shardvet check a<.hcpe")


def test_merge_lists_the_missing_parts_when_one_was_killed():
    write("a.hcpe", good(1000))
    for index in (1, 3):
        write(f"{index}.json", run("check", "a.hcpe", "--part", f"{index}/4", "--json").stdout)
    write("0.json", b"")
    message = refusal("merge", "0.json", "1.json", "3.json")
    assert message.startswith("2 of 4 parts are missing: 0,2; 0.json is empty")
