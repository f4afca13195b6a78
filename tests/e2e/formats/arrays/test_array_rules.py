"""The rules on labels, values and whole array datasets, where they fire and where they must not."""

import numpy as np
import pytest

from tests.e2e.arrays import checked, converted, digits, floats, manifest, messages, npy, npz
from tests.e2e.support import DATA, found, read, refusal, report, text, write


def with_labels(labels, *arguments, status=0):
    return report(
        "check", npz("a.npz", x=floats(len(labels), 3), y=labels), *arguments, status=status
    )


def cycle(count=200, classes=10, **planted):
    labels = np.arange(count) % classes
    for index, label in planted.items():
        labels = labels.astype(np.result_type(labels, label))
        labels[int(index[2:])] = label
    return labels


class TestLabels:
    def test_the_range(self):
        labels = cycle(at3=10, at5=-1, at7=-100, at9=255)
        assert found(with_labels(labels, "--classes", 10, status=1)) == [
            (i, "label-range") for i in (3, 5, 9)
        ]
        document = with_labels(
            labels, "--classes", 10, "--ignore-label", 255, "--ignore-label=-1", status=1
        )
        assert found(document) == [(3, "label-range"), (7, "label-range")]
        assert document["stats"]["arrays"]["label"] == {
            "counts": [20, 20, 20, 19, 20, 19, 20, 19, 20, 19],
            "ignored": 2,
        }

    def test_without_classes(self):
        document = with_labels(cycle(at3=2.5, at5=-1, at7=255, at9=np.nan), status=1)
        assert found(document) == [
            (3, "label-range"),
            (5, "label-range"),
            (7, "label-range"),
            (9, "non-finite"),
        ]
        assert "upper bound of the labels was not given" in document["notes"][0]
        assert with_labels(cycle(), "--classes", 10)["notes"] == []

    def test_far_labels_are_found_by_every_command(self):
        npz("a.npz", x=floats(200, 3), y=cycle(at50=1000))
        assert found(report("clean", "a.npz", "-o", "b.npz")) == [(50, "label-range")]
        assert len(converted("a.npz")["label"]) == 199
        report("check", "a.npz", "--findings", "f", status=1)
        assert read("f").count(b"\n") == 1
        assert found(report("check", "-", input=read("a.npz"), status=1)) == [(None, "label-range")]

    @pytest.mark.parametrize(
        "labels",
        [
            np.random.default_rng(0).integers(0, 1000, 50),
            np.random.default_rng(0).zipf(2, 500).clip(1, 40) - 1,
            cycle(classes=4) ** 4,
            np.zeros(50, int),
        ],
        ids=["sparse", "long tail", "codes", "one class"],
    )
    def test_ordinary_labels_are_no_outliers(self, labels):
        assert with_labels(labels)["bad"] == 0

    @pytest.mark.parametrize(
        "form", [lambda y: y[:, None], np.float32, lambda y: np.eye(10, dtype="f4")[y], np.uint8]
    )
    def test_forms(self, form):
        assert (
            converted(npz("a.npz", x=floats(200, 3), y=form(cycle())))["label"].tolist()
            == cycle().tolist()
        )

    def test_check_and_clean_agree_on_outliers(self):
        x, y = floats(1000, 2), cycle(1000)
        x[:30], y[:120] = np.nan, 99
        assert report("check", npz("a.npz", x=x, y=y), status=1)["bad"] == 30
        assert report("clean", "a.npz", "-o", "b.npz")["bad"] == 30

    @pytest.mark.parametrize(
        ("labels", "late", "options", "is_dropped"),
        [("012", "99", (), True), ("012", "3", (), False), ("abc", "d", ("--classes", 3), True)],
    )
    def test_clean_judges_a_label_that_comes_after_many_batches(
        self, labels, late, options, is_dropped
    ):
        rows = ["x,label\n", *(f"{i % 11}.5,{labels[i % 3]}\n" for i in range(60_000))]
        whole = "".join([*rows[:50_000], f"1.5,{late}\n", *rows[50_000:]])
        report("clean", write("a.csv", whole.encode()), "-o", "b.csv", *options)
        assert read("b.csv").decode() == ("".join(rows) if is_dropped else whole)

    def test_classes_hold_for_whole_numbers_of_any_shape(self):
        tokens = cycle(800).reshape(50, 16)
        tokens[7, 3] = 99
        assert found(with_labels(tokens, "--classes", 10, status=1)) == [(7, "label-range")]
        npz("a.npz", images=floats(4, 5, 5, 8), masks=tokens.reshape(4, 5, 5, 8))
        assert found(report("check", "a.npz", "--classes", 10, status=1)) == [(0, "label-range")]

    def test_results_of_games_are_no_classes(self):
        for index, result in enumerate((1, -1, 0)):
            npz(f"in/{index}.npz", x=floats(30, 3), y=np.full(30, result, "f4"))
        assert found(report("check", "in")) == []
        assert converted("in", "--expect", "y:range=-1..1")["target"].sum() == 0
        assert with_labels(np.where(np.arange(200) < 60, -1.0, cycle()), status=1)["bad"] == 60

    def test_a_row_that_is_not_one_hot(self):
        rows = np.eye(10)[cycle()]
        rows[4], rows[6, 0] = 0, 1
        assert found(with_labels(rows, status=1)) == [(4, "label-range"), (6, "label-range")]

    def test_names_keep_their_numbers_when_records_go(self):
        x = floats(40, 3)
        x[0] = np.nan
        npz("a.npz", x=x, y=["bird", *["dog", "cat", "cat"] * 13])
        assert converted("a.npz")["label"][:2].tolist() == [2, 1]
        assert manifest()["class_names"] == ["bird", "cat", "dog"]
        write("names", b"\xef\xbb\xbfdog\r\n\r\ncat \r\nbird")
        assert converted("a.npz", "--class-names", "names")["label"][:2].tolist() == [0, 1]
        write("names", b"bird\ncat\n")
        assert (
            report("check", "a.npz", "--class-names", "names", status=1)["rules"]["label-range"][
                "errors"
            ]
            == 13
        )

    def test_one_based(self):
        assert found(with_labels(cycle() + 1)) == [(None, "labels-one-based")]
        assert with_labels(cycle() + 1, "--classes", 10, status=1)["rules"].keys() == {
            "label-range",
            "labels-one-based",
        }
        assert found(with_labels(np.array([1, 2, 5]))) == []

    def test_empty_classes(self):
        labels = np.where(cycle() == 4, 5, cycle())
        assert messages(with_labels(labels)) == "class 4 has no records"
        assert messages(with_labels(cycle(), "--classes", 12)) == "classes 10, 11 have no records"
        npz("a.npz", x_train=floats(200, 3), y_train=labels, x_test=floats(5, 3), y_test=cycle(5))
        assert "class 4 has no records in train" in messages(report("check", "a.npz"))

    def test_sorted(self):
        assert found(with_labels(np.sort(cycle(2000)))) == [(None, "labels-sorted")]
        assert found(with_labels(cycle(2000))) == []


class TestValues:
    @pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
    def test_nan_and_infinity_in_many_batches(self, dtype):
        values = floats(3000, 20, 10, dtype=dtype)
        values[0, 0, 0], values[1700, 19, 2], values[2999, 19, 9] = np.nan, np.inf, -np.inf
        document = checked(values, status=1)
        assert found(document) == [(i, "non-finite") for i in (0, 1700, 2999)]
        assert document["findings"][1]["message"] == '"a" at element [19, 2] is +Inf'
        assert document["findings"][1]["offset"] == 128 + 1700 * values[0].nbytes
        kept = np.delete(values, [0, 1700, 2999], 0).astype("f8")
        stats = document["stats"]["arrays"]["tensors"]["data"]
        assert [stats[key] for key in ("min", "max", "mean", "std")] == pytest.approx(
            [kept.min(), kept.max(), kept.mean(), kept.std()], rel=1e-6, abs=1e-7
        )
        assert found(checked(values, "--expect", "a:nan=allow")) == []

    def test_every_finding_has_its_message(self):
        checked(np.full((500, 2), np.nan), "--findings", "f", status=1)
        assert read("f").count(b"at element [0] is NaN") == 500

    def test_constant_images(self):
        images = digits(shape=(8, 8, 3))[0]
        images[4], images[6] = 0, (1, 2, 3)
        assert found(checked(images)) == [(4, "constant-image"), (6, "constant-image")]
        assert found(checked(images.transpose(0, 3, 1, 2).copy())) == [
            (4, "constant-image"),
            (6, "constant-image"),
        ]
        assert found(checked(images.reshape(100, -1))) == []

    def test_a_tail_of_zeros(self):
        values = floats(3000, 100)
        values[:1000] = 0
        assert found(checked(values)) == []
        document = checked(values[::-1], status=1)
        assert messages(document) == "the last 1,000 of 3,000 records are all zeros"

    def test_a_tail_beside_filled_arrays_or_of_few_large_records(self):
        values = floats(50, 128, 128)
        values[45:] = 0
        npz("a.npz", state=values, weight=np.ones(50), step=np.arange(50))
        assert found(report("check", "a.npz", status=1)) == [(None, "zero-tail")]

    def test_sparse_data_may_end_in_zeros(self):
        values = floats(3000, 100)
        values[:200] = values[2800:] = 0
        assert checked(values)["rules"] == {"zero-tail": {"errors": 0, "warnings": 1}}
        checked(values, "--deny", "zero-tail", status=1)

    def test_shape(self):
        images = digits()[0]
        assert found(checked(images[..., None], "--shape", "8x8")) == []
        assert checked(images, "--shape", "8x9", status=1)["rules"] == {
            "shape-mismatch": {"errors": 100, "warnings": 0}
        }
        assert (
            converted(write("a.npy", npy(images.reshape(100, 64))), "--shape", "8x8")["data"].shape
            == images.shape
        )


RULES = (
    "--expect=policy:shape=362,range=0..1,sum=1",
    "--expect=value:range=-1..1,dtype=float32",
    "--expect=state:shape=*x19x19",
)


def self_play(count=60):
    policy = np.random.default_rng(0).dirichlet(np.ones(362), count).astype("f4")
    value = np.float32(np.arange(count) % 3 - 1)
    return {"state": np.zeros((count, 17, 19, 19), "u1"), "policy": policy, "value": value}


class TestExpectations:
    def test_planted_faults(self):
        arrays = self_play()
        assert found(report("check", npz("a.npz", **arrays), *RULES)) == []
        arrays["policy"][5] *= 1.01
        arrays["policy"][9, :2] += (-0.5, 0.5)
        arrays["policy"][20, 7] = np.nan
        arrays["value"][59] = np.nextafter(np.float32(1), np.float32(2))
        expected = [(5, "value-sum"), (9, "value-range"), (20, "non-finite"), (59, "value-range")]
        assert found(report("check", npz("a.npz", **arrays), *RULES, status=1)) == expected
        lenient = report(
            "check", "a.npz", *RULES, "--expect", "policy:tol=0.02,nan=allow", status=1
        )
        assert found(lenient) == expected[1::2]
        assert converted("a.npz", *RULES).keys() == arrays.keys()

    def test_rounding_is_no_fault(self):
        assert found(checked(np.float32([0, 0.1]), "--expect", "a:range=0..0.1")) == []
        assert found(checked(self_play()["policy"].astype("f2"), "--expect", "data:sum=1")) == []

    @pytest.mark.parametrize("rule", ["moves:range=0..", "value:dtype=float16"])
    def test_a_mismatch_is_never_forgiven(self, rule):
        npz("a.npz", **self_play())
        document = report("check", "a.npz", "--expect", rule, "--max-bad", "100%", status=1)
        assert found(document) == [(None, "schema-mismatch")]

    def test_other_data_meets_no_expectation(self):
        document = report("check", DATA / "games.hcpe", "--expect", "x:sum=1", status=2)
        assert "--expect has nothing to act on" in document["message"]

    @pytest.mark.parametrize(
        "rule", ["shape=3", "a:shape=x", "a:range=2..1", "a:sum=", "a:colour=red", "a:dtype=f3"]
    )
    def test_bad_rules(self, rule):
        assert "--expect" in refusal("check", "a.npy", "--expect", rule)


class TestBetweenFiles:
    @pytest.mark.parametrize(
        "change",
        [
            {"value": np.zeros(60)},
            {"policy": np.full((60, 361), 1 / 361, "f4")},
            {"extra": floats(60)},
            {"value": None},
        ],
        ids=["dtype", "shape", "extra", "missing"],
    )
    def test_schemas(self, change):
        npz("in/a.npz", **self_play())
        npz("in/c.npz", **self_play(7))
        assert found(report("check", "in")) == []
        npz("in/b.npz", **{k: v for k, v in (self_play() | change).items() if v is not None})
        for command in (["check"], ["convert", "-o", "out"]):
            document = report(*command, "in", "--max-bad", "100%", status=1)
            assert [(f["path"], f["rule"]) for f in document["findings"]] == [
                ("in/b.npz", "schema-mismatch")
            ]
        assert "cannot share shards" in refusal(
            "convert", "in", "-o", "out", "--ignore", "schema-mismatch"
        )

    def test_a_test_set_may_lack_its_labels(self):
        x, y = digits()
        npz("in/test.npz", x=x)
        npz("in/train.npz", x=x, y=y)
        report("convert", "in", "-o", "out")
        assert [list(manifest(f"out/{split}")["tensors"]) for split in ("train", "test")] == [
            ["label", "data"],
            ["data"],
        ]
        npz("in/val.npz", x=x)
        assert found(report("check", "in", status=1)) == [(None, "schema-mismatch")]

    def test_scales(self):
        images = digits()[0].astype("f4")
        write("in/a.npy", npy(images / 255))
        write("in/b.npy", npy(images / 300))
        assert found(report("check", "in")) == []
        write("in/b.npy", npy(images))
        assert found(report("check", "in", status=1)) == [(None, "scale-mismatch")]


def test_show():
    x, y = digits()
    x[3] = np.eye(8) * 255
    npz("a.npz", x=x, y=y, picture=np.array(["\033[31m"] * 100))
    fields = report("show", "a.npz", "--record", 3)["fields"]
    assert (fields["label"], fields["data"]["mean"]) == (y[3], x[3].mean())
    rows = fields["picture"].splitlines()
    assert [len(row) - len(row.lstrip()) for row in rows] == list(range(0, 16, 2))
    shown = text("show", "a.npz", "--record", 3)
    assert fields["picture"] in shown
    assert "\033" not in shown
