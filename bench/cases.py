"""The inputs of the matrix, with their peers and targets, joined with the program's formats."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from bench import (
    array_data,
    array_peers,
    box_data,
    box_peers,
    game_data,
    game_peers,
    table_data,
    table_peers,
)
from bench.inputs import MATRIX, Case, Order, Peer, from_seed
from bench.measure import Program
from scripts import own_games

SEED_MEGABYTES = 10
# These commands take long, so by default they run on a few cases only.
WHOLE_DATASET = ("dedupe", "shuffle", "split", "threads")
EVERYTHING = (*MATRIX, *WHOLE_DATASET)

IGZIP = Peer("igzip -t", partial(array_peers.tool, "igzip -t"))
NUMPY_LOAD = Peer("numpy.load, min and max", array_peers.load_npz)
POLARS = Peer("polars.read_csv", array_peers.read_table)
RESIZE = {"resize": f"{array_peers.SIDE}x{array_peers.SIDE}", "fit": "stretch"}
ALL_PLIES = {"all_plies": True}


def checked_by(peer: Peer, target: float | None = None) -> dict[str, Peer]:
    return {"check": replace(peer, target=target)}


def numpy_extremes(dtype: str, target: float | None = None) -> dict[str, Peer]:
    return checked_by(Peer("NumPy's min and max", partial(array_peers.extremes, dtype)), target)


def cshogi_decoder(dtype: str, field: str, method: str) -> dict[str, Peer]:
    decode = partial(game_peers.decode, dtype, field, method)
    return checked_by(Peer("cshogi's decoder", decode, is_slow=True))


def converted(name: str, megabytes: float, source: Case, file_name: str, growth: float) -> Case:
    """A format's file that shardvet writes from another case."""
    return Case(name, name, megabytes, partial(game_data.converted, source, file_name, growth))


def gzipped(source: Case, megabytes: float) -> Case:
    make, peers = partial(array_data.gzipped, source), checked_by(IGZIP, 0.7)
    name, commands = f"{source.name}.gz", ("check", "clean", "convert")
    return Case(name, source.format, megabytes, make, peers, commands, is_compressed=True)


def to_gzip(source: Case, megabytes: float) -> Case:
    return replace(source, name=f"{source.name}-to-gz", megabytes=megabytes, commands=("write-gz",))


HCPE = Case(
    "hcpe",
    "hcpe",
    100,
    game_data.hcpe,
    checked_by(Peer("cshogi, is_legal", game_peers.check_hcpe, is_slow=True), 20),
    (*MATRIX, "shuffle", "split", "threads", "loader-shuffle"),
)
HCPE3 = Case(
    "hcpe3",
    "hcpe3",
    80,
    game_data.hcpe3,
    checked_by(Peer("cshogi, is_legal", game_peers.replay_hcpe3, is_slow=True), 30),
    (*MATRIX, "threads"),
)
BINPACK = Case("binpack", "binpack", 6, game_data.binpack, commands=(*MATRIX, "shuffle"))
NPY = Case(
    "npy",
    "npy",
    300,
    array_data.npy,
    numpy_extremes("f4"),
    (*EVERYTHING, "loader-shuffle", "in-memory", "guard"),
)
IDX = Case("idx", "idx", 150, array_data.idx, numpy_extremes("u1"))
PIXEL_TABLE = Case("csv-pixels", "csv", 60, array_data.pixel_table, checked_by(POLARS))

SHOGI = [
    HCPE,
    Case(
        "hcpe-repeats",
        "hcpe",
        100,
        game_data.hcpe_with_repeats,
        {
            "dedupe": Peer("numpy.unique", game_peers.dedupe),
            "average": Peer("numpy.unique and bincount", game_peers.average),
            "fit-scores": Peer("SciPy's curve_fit", game_peers.fit_scores),
        },
        ("dedupe", "average", "fit-scores"),
    ),
    Case(
        "hcpe-features",
        "hcpe",
        10,
        game_data.hcpe,
        {"features": Peer("cshogi's features", game_peers.features, is_slow=True)},
        ("features", "entering-king"),
    ),
    gzipped(HCPE, 40),
    to_gzip(HCPE, 20),
    replace(
        converted("psv", 100, HCPE, "a.psv", 1),
        peers=cshogi_decoder("PackedSfenValue", "sfen", "set_psfen"),
    ),
    replace(
        converted("hcp", 80, HCPE, "a.hcp", 0.8),
        peers=cshogi_decoder("HuffmanCodedPos", "hcp", "set_hcp"),
    ),
    converted("plain", 60, HCPE, "a.plain", 3),
    HCPE3,
    converted("pack", 4, HCPE3, "a.pack", 0.05),
    replace(
        converted("usi", 4, HCPE3, "a.usi", 0.05),
        peers=checked_by(Peer("cshogi's set_position", game_peers.replay_usi)),
        convert_options=ALL_PLIES,
    ),
    Case(
        "csa",
        "csa",
        30,
        game_data.csa,
        checked_by(Peer("cshogi's parser", game_peers.parse_csa, is_slow=True)),
        (*MATRIX, "threads"),
    ),
    Case(
        "kif",
        "kif",
        10,
        game_data.kif,
        checked_by(Peer("cshogi's parser", game_peers.parse_kif, is_slow=True), 10),
        ("check", "clean"),
    ),
]
CHESS_AND_GO = [
    BINPACK,
    converted("chess-bin", 80, BINPACK, "a.bin", 17),
    converted("chess-plain", 50, BINPACK, "a.plain", 40),
    converted("bullet", 100, BINPACK, "a.bf", 14),
    converted("bullet-text", 40, BINPACK, "a.bullet.txt", 27),
    Case(
        "pgn",
        "pgn",
        60,
        game_data.pgn,
        checked_by(Peer("pgn-extract", game_peers.check_pgn), 10),
        (*MATRIX, "threads"),
    ),
    Case("viriformat", "viriformat", 20, game_data.viriformat, commands=(*MATRIX, "threads")),
    Case("marlinformat", "marlinformat", 80, game_data.marlinformat),
    converted("epd", 40, BINPACK, "a.epd", 36),
    Case("lc0", "lc0", 5, game_data.lc0, checked_by(IGZIP), is_compressed=True),
    Case("lc0-tar", "lc0", 5, game_data.lc0_tar, commands=("check", "clean"), is_compressed=True),
    Case("katago", "katago", 6, game_data.katago, checked_by(NUMPY_LOAD), is_compressed=True),
    Case("leelazero", "leelazero", 1, game_data.leelazero, checked_by(IGZIP), is_compressed=True),
]
ARRAYS = [
    NPY,
    Case("npy-labels", "npy", 400, array_data.npy_labels, numpy_extremes("i8", 0.5), ("check",)),
    Case("npy-fortran", "npy", 400, array_data.npy_fortran, numpy_extremes("f4", 0.5), ("check",)),
    Case(
        "npy-pictures",
        "npy",
        150,
        array_data.npy_pictures,
        {"resize": Peer("OpenCV's resize", array_peers.resize_floats, 0.5)},
        ("resize",),
        RESIZE,
    ),
    Case(
        "struct",
        "struct",
        200,
        game_data.own_struct,
        checked_by(Peer("the same checks in NumPy", game_peers.check_own_struct), 2),
        ("check", "clean", "convert"),
        options={"struct": own_games.struct_option(game_data.own_arrays(1))},
    ),
    Case("npz", "npz", 150, array_data.npz, checked_by(NUMPY_LOAD)),
    Case(
        "npz-deflated",
        "npz",
        12,
        array_data.npz_deflated,
        checked_by(NUMPY_LOAD),
        ("check", "clean", "convert"),
        is_compressed=True,
    ),
    Case("safetensors", "safetensors", 200, array_data.safetensors, numpy_extremes("f4")),
    IDX,
    gzipped(IDX, 30),
    Case(
        "cifar10",
        "cifar10",
        150,
        partial(array_data.cifar, (10,), "data_batch_{index}.bin"),
        numpy_extremes("u1"),
    ),
    Case(
        "cifar100",
        "cifar100",
        150,
        partial(array_data.cifar, (20, 100), "train_{index}.bin"),
        numpy_extremes("u1"),
    ),
    Case(
        "csv-floats",
        "csv",
        40,
        array_data.float_table,
        checked_by(POLARS, 1.5),
        (*MATRIX, "threads"),
    ),
    PIXEL_TABLE,
    to_gzip(PIXEL_TABLE, 10),
    Case("tfrecord", "tfrecord", 150, array_data.tfrecord),
    Case("webdataset", "webdataset", 80, array_data.webdataset, commands=EVERYTHING),
    Case(
        "jpeg",
        "images",
        15,
        array_data.jpeg,
        {
            "check": Peer("simplejpeg at 1/8 scale", array_peers.decode_jpeg, 2),
            "resize": Peer("simplejpeg and OpenCV", array_peers.resize_jpeg),
        },
        (*MATRIX, "resize", "threads"),
        RESIZE,
    ),
    Case(
        "png",
        "images",
        25,
        array_data.png,
        checked_by(Peer("pngcheck", partial(array_peers.tool, "pngcheck -q")), 1.5),
        convert_options=RESIZE,
    ),
]
ANNOTATED = [
    Case(
        "coco",
        "coco",
        100,
        box_data.coco,
        checked_by(Peer("pycocotools' load", box_peers.load_coco), 5),
        ("check", "clean"),
    ),
    Case(
        "yolo",
        "yolo",
        30,
        box_data.yolo,
        checked_by(Peer("Ultralytics' scan, and a decode", box_peers.scan_yolo), 2),
        ("check", "clean", "convert"),
        RESIZE,
    ),
    Case(
        "voc",
        "voc",
        10,
        box_data.voc,
        checked_by(Peer("ElementTree", box_peers.parse_voc)),
        ("check", "clean"),
    ),
    Case(
        "jpeg-copies",
        "images",
        30,
        box_data.scraped,
        {"near": Peer("cleanvision", box_peers.find_issues, 10)},
        ("near",),
    ),
]
PYARROW = checked_by(Peer("pyarrow's read", table_peers.read_parquet), 0.8)
WITH_THREADS = ("check", "clean", "convert", "threads")
TABLES = [
    Case(
        "parquet-photos",
        "parquet",
        30,
        table_data.parquet_photos,
        checked_by(Peer("datasets, with decoding", table_peers.decode_with_datasets), 2),
        WITH_THREADS,
        RESIZE,
    ),
    Case("parquet-columns", "parquet", 150, table_data.parquet_columns, PYARROW, WITH_THREADS),
    Case("parquet-lists", "parquet", 100, table_data.parquet_lists, PYARROW, ("check", "threads")),
    Case(
        "arrow",
        "arrow",
        200,
        table_data.arrow,
        checked_by(Peer("pyarrow, min and max", table_peers.read_arrow)),
        ("check", "clean", "convert"),
    ),
    Case(
        "jsonl",
        "jsonl",
        60,
        table_data.json_lines,
        checked_by(Peer("polars.read_ndjson", table_peers.read_json_lines)),
        WITH_THREADS,
    ),
    Case(
        "hdf5",
        "hdf5",
        25,
        table_data.hdf5,
        checked_by(Peer("h5py, min and max", table_peers.check_hdf5), 2),
        WITH_THREADS,
    ),
]
# The shards of a family are made from its first case.
CASES = [*SHOGI, *ARRAYS, *ANNOTATED, *TABLES, *CHESS_AND_GO]


def shards_of(source: Case, order: Order) -> Path:
    return order.converted(order.input_of(source, order.size), "shards")


def all_cases(program: Program, known: list[Case] = CASES) -> dict[str, list[Case]]:
    """The cases of each family. Every format that the program lists gets at least one."""
    entries = program.report("formats")["formats"]
    families: dict[str, list[Case]] = {entry["family"]: [] for entry in entries}
    family_of = {entry["name"]: entry["family"] for entry in entries}
    for case in known:
        families[family_of[case.format]].append(case)
    for entry in entries:
        name, cases = entry["name"], families[entry["family"]]
        relatives = [case for case in cases if case in known and "convert" in case.commands]
        if name == "shards" and relatives:
            make = partial(shards_of, relatives[0])
            size, commands = relatives[0].megabytes / 2, ("check", "clean", "convert", "detect")
            cases.append(Case(f"shards-{entry['family']}", name, size, make, commands=commands))
        elif not any(case.format == name for case in cases):
            label = f"shards-{entry['family']}" if name == "shards" else name
            cases.append(Case(label, name, SEED_MEGABYTES, partial(from_seed, entry, relatives)))
    return families
