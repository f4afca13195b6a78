"""Self-play data of games whose rules shardvet does not know."""

import gzip
import json

import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from safetensors.numpy import save_file

from scripts.own_games import as_records, play, struct_option
from tests.e2e.arrays import npy, shards
from tests.e2e.formats.arrays.test_tfrecord import framed
from tests.e2e.package import shardvet
from tests.e2e.support import CORPUS, found, needs_corpus, read, refusal, report, text, write

FAULTS = [
    (10, "policy-sum"),
    (20, "target-range"),
    (30, "policy-sum"),
    (35, "policy-range"),
    (45, "policy-illegal"),
    (46, "policy-illegal"),
    (50, "policy-illegal"),
    (60, "target-range"),
]


def faulty(count=400):
    a = play(count)
    a["pi"][10] *= 2
    a["z"][20] = 7
    a["pi"][30] = 0
    a["legal_moves"][[35, 45, 46]] = True
    a["pi"][[35, 45, 46]] = [0, 0.5, 0.5, 0, 0, 0, 0]
    a["pi"][35, :2] = -0.5, 1
    a["action"][[45, 46]] = 1, 0
    a["legal_moves"][45, 2] = a["legal_moves"][46, 0] = a["legal_moves"][50] = False
    a["action"][60] = 7
    return a


def npz(arrays, name="a.npz"):
    np.savez(name, **arrays)
    return name


def rows(arrays):
    flat = {
        name: array.reshape(len(array), -1) if array.ndim > 1 else array
        for name, array in arrays.items()
    }
    return [
        {name: array[i].tolist() for name, array in flat.items()} for i in range(len(flat["z"]))
    ]


def saved(container, arrays):
    """Returns the arguments that read the arrays from that container."""
    if container == "npy":
        return [write(f"in/{name}.npy", npy(array)).parent for name, array in arrays.items()][:1]
    if container == "struct":
        return [write("a.dat", as_records(arrays)), "--struct", struct_option(arrays)]
    if container == "safetensors":
        save_file(arrays, "a.safetensors")
    elif container == "h5":
        with h5py.File("a.h5", "w") as file:
            file.update(arrays)
    elif container == "parquet":
        pq.write_table(pa.Table.from_pylist(rows(arrays)), "a.parquet")
    elif container == "jsonl":
        write("a.jsonl", "".join(f"{json.dumps(row)}\n" for row in rows(arrays)).encode())
    elif container == "tfrecord":
        listed = rows(arrays | {"legal_moves": arrays["legal_moves"].astype(int)})
        write(
            "a.tfrecord",
            b"".join(framed({k: np.ravel(v).tolist() for k, v in r.items()} for r in listed)),
        )
    else:
        npz(arrays)
    return [f"a.{container}"]


@pytest.mark.parametrize(
    "container", ["npz", "npy", "safetensors", "h5", "parquet", "jsonl", "tfrecord", "struct"]
)
def test_the_faults_are_found_in_every_container(container):
    sound = report("check", *saved(container, play(400)))
    roles = {field["name"]: field["role"] for field in sound["dataset"]["fields"]}
    assert sound["findings"] == []
    assert [roles[name] for name in play(1)] == [
        "position", "legal_moves", "policy", "value", "action", "game"
    ]  # fmt: skip
    source = saved(container, faulty())
    assert found(report("check", *source, status=1)) == FAULTS
    if container != "npy":
        assert "adds up to 2" in text("show", *source, "--record=10")
    assert report("clean", *source, "-o", "cleaned/")["written"] == 392
    assert report("convert", *source, "-o", "out")["written"] == 392
    assert np.array_equal(
        shards("out")["z"].ravel(), np.delete(faulty()["z"], [r for r, _ in FAULTS])
    )
    assert report("check", "out")["findings"] == []


def test_data_in_memory():
    assert [(f.record, f.rule) for f in shardvet.check(faulty()).findings] == FAULTS
    batches = iter(shardvet.guard([play(64), play(64, seed=2), faulty(64)]))
    assert len([next(batches), next(batches)]) == 2
    with pytest.raises(shardvet.DataError, match="adds up to 2"):
        next(batches)


@pytest.mark.parametrize("options", [["--dedupe"], ["--resume"], ["--shuffle"], ["--findings=-"]])
def test_every_way_of_running_drops_the_bad_records(options):
    text("convert", npz(faulty()), "-o", "out", *options)
    assert len(shards("out")["z"]) == 392


def test_a_pipe_fails_although_it_cannot_be_read_twice():
    document = report("check", "-", input=npy(as_records(faulty())), status=1)
    assert "break a rule that the others keep" in document["findings"][0]["message"]


RNG = np.random.default_rng(5)
LEGAL = play(400)["legal_moves"]


@pytest.mark.parametrize(
    "change",
    [
        {"pi": RNG.normal(size=(400, 7)).astype("f4")},
        {"pi": np.where(LEGAL, RNG.normal(size=(400, 7)), -np.inf).astype("f4")},
        {"pi": RNG.integers(1, 200, (400, 7)) * LEGAL},
        {"pi": play(400)["pi"].astype("f2")},
        {"pi": play(400)["pi"].round(2) + 1e-8},
        {"z": RNG.normal(0, 300, 400)},
        {"z": RNG.normal(0, 0.4, 400)},
        {"z": RNG.choice([-3, -2, -1, 1, 2, 3], 400, p=[0.005, 0.1, 0.395, 0.395, 0.1, 0.005])},
        {"z": RNG.choice([-1, 0, 1], 400, p=[0.01, 0.2, 0.79])},
        {"z": np.where(np.arange(400) < 4, 2, np.arange(400) % 2)},
        {"legal_moves": np.where(LEGAL, 0, -1e9)},
        {"legal_moves": np.sort(np.where(LEGAL, np.arange(7), -1))},
        {"action": RNG.integers(0, 4672, 400)},
        {"obs": np.zeros((400, 6, 7), "i1") + (np.arange(400) % 2)[:, None, None]},
    ],
)
def test_ordinary_data_is_quiet(change):
    assert report("check", npz(play(400) | change))["findings"] == []


def test_other_data_with_such_names_has_no_roles():
    npz({"x": RNG.random(50), "y": RNG.random(50), "z": RNG.random(50), "v": RNG.random((50, 3))})
    assert {f["role"] for f in report("check", "a.npz")["dataset"]["fields"]} <= {
        "data",
        "target",
        "plain",
    }


def test_policies_that_were_never_normalised_get_a_warning():
    arrays = play(400)
    arrays["pi"] *= RNG.uniform(0.3, 0.9, (400, 1)).astype("f4")
    assert found(report("check", npz(arrays))) == [(None, "policy-sum")]


def test_a_small_miss_counts_among_exact_sums():
    arrays = play(400)
    arrays["pi"][9] *= 1.02
    assert found(report("check", npz(arrays), status=1)) == [(9, "policy-sum")]


def test_values_keep_to_the_range_of_the_rest():
    for values, wrong in ((RNG.choice([0, 0.5, 1], 400), -1), (np.tanh(RNG.normal(size=400)), 3)):
        values[7] = wrong
        assert found(report("check", npz(play(400) | {"z": values}), status=1)) == [
            (7, "target-range")
        ]
    assert report("check", "a.npz", "--expect=z:range=-5..5")["findings"] == []


def test_outcomes_are_no_classes_but_labels_of_minus_one_are_wrong():
    boards = RNG.integers(0, 2, (300, 2, 6, 7), dtype="i1")
    boards[::30] = 0
    assert report("check", npz({"x": boards, "y": RNG.integers(-1, 2, 300)}))["findings"] == []
    signs = RNG.choice([-1, 1], 300)
    assert report("check", npz({"boards": boards, "y": signs}))["findings"] == []
    assert "label-range" in report("check", npz({"x": boards, "y": signs}), status=1)["rules"]


def test_a_rollout_has_a_batch_of_positions_in_each_record():
    def rolled(arrays):
        return {name: a.reshape(100, 4, *a.shape[1:]) for name, a in arrays.items()}

    assert report("check", npz(rolled(play(400))), "--expect=pi:sum=1,axis=last")["findings"] == []
    document = report("check", npz(rolled(faulty())), status=1)
    assert found(document) == sorted({(record // 4, rule) for record, rule in FAULTS})
    assert "in position 2 of the record" in document["findings"][0]["message"]


def test_a_policy_may_be_a_plane():
    arrays = play(400, moves=36)
    arrays |= {name: arrays[name].reshape(-1, 6, 6) for name in ("pi", "legal_moves")}
    assert report("check", npz(arrays))["findings"] == []


def test_expect_states_the_same_under_any_names():
    npz(dict(zip("abcdef", faulty().values(), strict=True)))
    assert report("check", "a.npz")["findings"] == []
    rules = {
        "c": {"mask": "b", "sum": 1, "range": (0, 1)},
        "d": {"values": [-1, 0, 1]},
        "e": {"mask": "b"},
    }
    assert shardvet.check("a.npz", expect=rules).bad_records().tolist() == [r for r, _ in FAULTS]
    for rule in ("c:mask=a", "c:mask=absent"):
        assert "shape-mismatch" in report("check", "a.npz", "--expect", rule, status=1)["rules"]
    assert "needs a sum" in refusal("check", "a.npz", "--expect=c:axis=last")


def test_the_position_is_compared_and_games_stay_together():
    arrays = play(400) | {"player": np.arange(400) % 2}
    arrays["obs"][[100, 201]] = arrays["obs"][0]
    assert found(report("check", npz(arrays), "--dedupe=input")) == [(100, "duplicate")]
    report("convert", "a.npz", "-o", "out", "--split=train=70%,val=30%")
    train, val = (set(shards(f"out/{side}")["game_id"].tolist()) for side in ("train", "val"))
    assert (train & val, len(train | val), bool(val)) == (set(), 20, True)
    other = play(50, seed=9) | {"player": np.zeros(50, int)}
    other["obs"][3] = arrays["obs"][8]
    assert found(report("check", "a.npz", "--against", npz(other, "b.npz"), status=1)) == [
        (8, "leak")
    ]


@needs_corpus
def test_connect_four_from_openspiel():
    folder = CORPUS / "game-records/alphazero"
    assert found(report("check", folder / "connect4_bad.npz", status=1)) == FAULTS
    rules = report("check", folder / "connect4_good.npz", "--dedupe=input")["rules"]
    assert {name: rule["warnings"] for name, rule in rules.items()} == {"duplicate": 478}


class TestStruct:
    ARRAYS = play(400)
    OPTION = f"--struct={struct_option(ARRAYS)}"
    CONTENT = as_records(ARRAYS).tobytes()
    SIZE = len(CONTENT) // 400

    @pytest.mark.parametrize(
        ("content", "option"),
        [
            (as_records(ARRAYS, ">").tobytes(), "{},endian=big"),
            (as_records(ARRAYS, align=True).tobytes(), "align=c, {}"),
            (b"HEAD" + CONTENT, "header=4,{}"),
            (
                np.pad(np.frombuffer(CONTENT, "u1").reshape(400, -1), ((0, 0), (2, 3))).tobytes(),
                "pad=2,{},pad=3",
            ),
            (gzip.compress(CONTENT), "{}"),
        ],
        ids=["endian", "align", "header", "pad", "gzip"],
    )
    def test_the_values_are_numpys(self, content, option):
        option = option.format(struct_option(self.ARRAYS))
        report("convert", write("a.dat", content), "--struct", option, "-o", "out")
        assert all(np.array_equal(shards("out")[n], array) for n, array in self.ARRAYS.items())

    def test_clean_keeps_the_header_and_the_good_records(self):
        records = as_records(faulty())
        write("in/a.dat", b"HEAD" + records.tobytes())
        write("in/train.log", b"epoch 1\n")
        report("clean", "in", f"{self.OPTION},header=4", "-o", "out")
        assert read("out/a.dat") == b"HEAD" + np.delete(records, [r for r, _ in FAULTS]).tobytes()

    @pytest.mark.parametrize("lost", [1, 4, 60, SIZE - 1])
    def test_records_after_a_torn_one_are_rescued(self, lost):
        cut = 200 * self.SIZE
        write("a.dat", self.CONTENT[: cut - lost] + self.CONTENT[cut:])
        document = report("clean", "a.dat", self.OPTION, "-o", "b.dat")
        kept = np.frombuffer(read("b.dat"), f"V{self.SIZE}").tolist()
        assert (list(document["rules"]), len(kept) >= 396) == (["truncated"], True)
        assert set(kept) <= set(np.frombuffer(self.CONTENT, f"V{self.SIZE}").tolist())

    def test_a_cut_file_keeps_its_whole_records(self):
        document = report("clean", write("a.dat", self.CONTENT[:-5]), self.OPTION, "-o", "b.dat")
        assert (found(document), read("b.dat")) == (
            [(399, "truncated")],
            self.CONTENT[: -self.SIZE],
        )

    def test_parts_drop_the_same_records(self):
        for name in "ab":
            write(f"in/{name}.dat", as_records(faulty()))
        for part in (0, 1):
            report("convert", "in", self.OPTION, "-o", f"part{part}", f"--part={part}/2")
        assert report("merge", "part0", "part1", "-o", "out")["bad"] == 16

    @pytest.mark.parametrize(
        "option",
        [
            "a",
            "a:f3",
            "a:uint8[2",
            "a:uint8[0]",
            "a:uint8,a:uint8",
            "pad=3",
            "a:uint8[99999,99999]",
            "a:bool,b=1",
        ],
    )
    def test_a_wrong_description_is_refused(self, option):
        assert "--struct" in refusal("check", write("a.dat", self.CONTENT), "--struct", option)
