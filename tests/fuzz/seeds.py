"""Small sound files for each fuzz target. Usage: python -m tests.fuzz.seeds FOLDER"""

import bz2
import gzip
import io
import json
import lzma
import random
import sys
import tarfile
import tempfile
import zipfile
from contextlib import chdir
from pathlib import Path

import chess
import numpy as np
from PIL import Image
from safetensors.numpy import save

from scripts import chess_games, chess_records, go_games, lc0_chunks, own_games
from scripts.selfplay import to_psv
from tests.e2e import chess_support, games
from tests.e2e.arrays import digits, idx, npy
from tests.e2e.columnar import hdf5, ipc, parquet, photos
from tests.e2e.formats.arrays.test_tfrecord import example, frame, framed
from tests.e2e.formats.go.test_leelazero import game as go_game
from tests.e2e.kinds import cifar, table, usi_lines
from tests.e2e.pictures import lossless_jpeg, photo, saved, tiff_of
from tests.e2e.support import DATA, ROOT, good, read, report, tar_of, text, write, zip_of, zstd

STORED = DATA / "version-1"
IMAGES, LABELS = digits(4, shape=(4, 4))
PICTURE = photo(8, 8)
FLOODGATE = b"""V2.2\nN+a\nN-b\n$EVENT:x\n'black_rate:a+1:3500\nP1-KY-KE-GI-KI-OU-KI-GI-KE-KY
P2 * -HI *  *  *  *  * -KA * \nP3-FU-FU-FU-FU-FU-FU-FU-FU-FU\nP4 *  *  *  *  *  *  *  *  * \n\
P5 *  *  *  *  *  *  *  *  * \nP6 *  *  *  *  *  *  *  *  * \nP7+FU+FU+FU+FU+FU+FU+FU+FU+FU
P8 * +KA *  *  *  *  * +HI * \nP9+KY+KE+GI+KI+OU+KI+GI+KE+KY\n+\n+7776FU,T1\n'** 30 -3334FU
-3334FU,'v=0.5,10,3334FU,7,8384FU,3\n%TORYO\n/\nPI82HI\n-\n-5142OU\n%CHUDAN\n/
P-51OU\nP+53FU00KI\nP-00AL\n+\n+0052KI\n%TSUMI\n"""

ANNOTATED = b"""[Event "a"]\n[WhiteElo "9"]\n
1. e4 {[%eval #3]} (1. d4 $1 ; x\n) e7e5 {wv=M1} 2. Nf3 *\n"""


def converted(content, source, target):
    report("convert", write(source, content), "-o", target, "--force")
    return read(target)


def stored_npz(**arrays):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, array in arrays.items():
            archive.writestr(f"{name}.npy", npy(array))
    return content.getvalue()


def short_tar(members):
    return tar_of(members).rstrip(b"\0").ljust(512 * 2 * len(members), b"\0") + bytes(1024)


def tar_with_links(content):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w", format=tarfile.PAX_FORMAT) as archive:
        member = tarfile.TarInfo("d/" + "é" * 60 + ".hcpe")
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
        link = tarfile.TarInfo("e/b.hcpe")
        link.type, link.linkname = tarfile.SYMTYPE, "../" + member.name
        archive.addfile(link)
    return stream.getvalue()[:5120]


def shogi():
    records = good(6, 40)
    short = [games.of_moves(moves) for moves in ("7g7f 3c3d 8h2b+ 3a2b B*4e", "2g2f 8c8d")]
    hcpe3 = games.as_bytes("hcpe3", short)
    lines = usi_lines([0, 11]) + converted(records[:2], "a.hcpe", "a.sfen")
    return {
        "shogi-packed": [
            [records.tobytes()],
            [to_psv(records).tobytes()],
            [records["hcp"].tobytes()],
        ],
        "hcpe3": [[hcpe3]],
        "pack": [[games.as_bytes("pack", short)]],
        "csa": [[converted(hcpe3, "a.hcpe3", "a.csa"), FLOODGATE]],
        "kif": [
            [
                converted(games.as_bytes("hcpe3", short[:1]), "a.hcpe3", "a.kif"),
                converted(records[:1], "a.hcpe", "a.kifu"),
            ]
        ],
        "sfen": [[lines], [converted(to_psv(records[:3]), "a.psv", "a.plain")]],
    }


def board_games():
    entries = chess_support.entries()[20:26]
    chains = [chess_support.games()[0][:20], chess_support.games()[1][30:40]]
    boards = lc0_chunks.play(1, 2, chess.STARTING_FEN, "")
    go = go_game(1, 2)
    (record,) = chess_records.play(1, 3, is_960=True)
    del record.moves[14:], record.scores[14:]
    return {
        "chess-packed": [
            [chess_games.to_bin(entries)],
            [chess_games.to_bullet(entries)],
            [record.marlinformat()],
        ],
        "pgn": [[record.pgn() + ANNOTATED]],
        "viriformat": [[record.viriformat() * 2]],
        "binpack": [[chess_games.to_binpack(chains) + chess_games.to_binpack(chains[:1])]],
        "chess-text": [
            [chess_games.to_plain(entries[:3])],
            [chess_games.to_bullet_text(entries[:3])],
            [f'{chess.STARTING_FEN} bm e4; ce 5; c9 "1-0";\n'.encode() * 2],
        ],
        "lc0": [
            [
                lc0_chunks.as_version(lc0_chunks.encode(boards, 1, kind), version)[:2].tobytes()
                for version, kind in ((3, 1), (5, 3), (6, 1), (6, 132))
            ]
        ],
        "leelazero": [
            [
                "".join(f"{line}\n" for record in go for line in record.lines()).encode(),
                b"".join(record.binary() for record in go),
            ]
        ],
    }


def arrays():
    floats = IMAGES.astype(">f4")
    katago = go_games.katago_rows(go_games.play(random.Random(0), 9, 9, 2), 9)
    png = saved(PICTURE, "PNG")
    return {
        "columns": [
            [npy(IMAGES), npy(np.asfortranarray(floats)), npy(np.zeros(2, "u1,(2,)f4"))],
            [save({"x": IMAGES.astype("f2"), "label": LABELS})],
            [idx(IMAGES)],
            [cifar([0, 1])],
        ],
        "npz": [
            [
                stored_npz(x=floats, y=LABELS),
                stored_npz(x_train=IMAGES, x_test=IMAGES[:2]),
                stored_npz(**katago),
            ]
        ],
        "csv": [
            [
                table(range(5)),
                b'id;name;x;label\r\n1;"a\n""b";1,5;cat\r\n2;c;2,5;dog\r\n',
                b"emotion,pixels,Usage\n0,1 2 3 4,Training\n1,4 3 2 1,PublicTest\n",
            ]
        ],
        "tfrecord": [
            [
                b"".join(framed({"x": [i, 7], "f": [0.5], "label": [i]} for i in range(3))),
                b"".join(
                    framed({"image/encoded": [png], "image/class/label": [i]} for i in range(2))
                ),
                frame(example({"label": [0]}, {"steps": [[1], [2]]})),
            ]
        ],
        "webdataset": [
            [
                short_tar({"0.png": png, "0.cls": b"1", "1.png": png, "1.cls": b"0"}),
                short_tar({"0.npy": npy(IMAGES), "0.json": b'{"label": 1}', "0.txt": b"a"}),
                short_tar({"0.json": rb'[NaN, 1e999, 18446744073709551615, "\ud83d\ude00\ud800"]'}),
            ]
        ],
        "images": [
            [
                *(saved(PICTURE, kind) for kind in ("PNG", "JPEG", "WEBP", "TIFF", "BMP", "PPM")),
                *(saved(PICTURE.convert("P"), kind) for kind in ("PNG", "TIFF", "BMP")),
                saved(Image.fromarray(IMAGES[0].astype("u2")), "PNG"),
                saved(PICTURE, "JPEG", progressive=True),
                saved(photo(20, 36), "JPEG", optimize=True, restart_marker_blocks=2),
                saved(photo(20, 36).convert("L"), "JPEG", progressive=True, restart_marker_rows=1),
                saved(PICTURE.quantize(4), "GIF"),
                *(
                    saved(PICTURE.quantize(4), kind, save_all=True, append_images=[photo(8, 8, 1)])
                    for kind in ("GIF", "PNG", "TIFF")
                ),
                tiff_of(IMAGES.astype("u2"), photometric="minisblack", planarconfig="separate"),
                lossless_jpeg(IMAGES[0]),
            ]
        ],
    }


def tables():
    table = photos(2).append_column("objects", [[{"bbox": [[1, 2, 3, 4]], "category": [1]}] * 2])
    hdf5("a.h5", {"compression": "gzip"}, x=np.eye(4, 3), y=[0, 1, 1, 0], note=list("abcd"))
    line = {"x": [[1, 2.5], [3, 4]], "label": "a", "objects": [{"bbox": [1, 2, 3, 4]}], "m": {}}
    return {
        "arrow": [[read(parquet("a.parquet", table))], [ipc(table)]],
        "hdf5": [[read("a.h5")]],
        "jsonl": [[f"{json.dumps(line)}\n".encode() * 3]],
    }


def self_play():
    arrays = own_games.play(70, moves=2, side=1)
    small = {name: arrays[name] for name in ("obs", "legal_moves", "pi", "z")}
    return {"struct": [[own_games.as_records(small).tobytes()]]}


def annotations():
    shapes = [
        {"segmentation": [[1, 1, 6, 1, 6, 6.5]], "keypoints": [2, 2, 2]},
        {"segmentation": {"size": [10, 10], "counts": [3, 40, 57]}, "iscrowd": 1},
        {"segmentation": {"size": [10, 10], "counts": "3X1i1"}},
    ]
    coco = {
        "images": [{"id": 1, "file_name": "a.pgm", "width": 10, "height": 10}],
        "annotations": [
            {"id": i + 1, "image_id": 1, "category_id": 3, "bbox": [1, i, 5, 5.5], "area": 9}
            | shape
            for i, shape in enumerate(shapes)
        ],
        "categories": [{"id": 3, "name": "\u732b", "keypoints": ["nose"]}],
    }
    box = "<bndbox><xmin>1</xmin><ymin>2</ymin><xmax>5</xmax><ymax>6</ymax></bndbox>"
    voc = (
        "<?xml version='1.0'?><annotation><size><width>10</width><height>10</height></size>"
        f"<object><name>a&amp;b</name><difficult>1</difficult>{box}<part>{box}</part></object>"
        "</annotation>"
    )
    config = b"path: /x\ntrain: [../images/train]\nval: train.txt\nnc: 2\nnames:\n 0: a\n 1: 'no'\n"
    return {
        "coco": [[compact(coco)]],
        "yolo": [
            [b"0 .5 .5 .2 .2\r\n1 .4 .4 0 .1\n", b"1 .1 .1 .9 .1 .5 .8\n"],
            [config, config + b"kpt_shape: [1, 3]\nflip_idx: [0]\n"],
            [b"./images/other/b.pgm\n/x/images/other/b.pgm\n"],
        ],
        "voc": [[voc.encode()], [b"a\nb\n", b"a -1\n"]],
    }


def answers(**ending):
    lines = [
        {"python": "3.11.2", "stage": "import"},
        {"stage": "build", "version": "2.4.0", "backend": "cuda", "cuda": 12040, "compiler": 12010},
        {"stage": "devices", "architectures": "sm_80 sm_90a compute_90"},
        {"stage": "kernel", "gpus": 1},
        ending or {"stage": "done", "is_right": True},
    ]
    printed = "".join(f"shardvet-doctor {json.dumps(line)}\n" for line in lines)
    return f"NVRM version: 580.65.06\n{printed}".encode()


def documents():
    records = good(3, 40).tobytes()
    folders = ("games", "arrays/train", "chess", "lc0", "katago", "leelazero")
    parts = [
        json.loads(text("check", path, "--part", "0/1", "--json"))["part"]
        for path in (DATA / "rules.hcpe", STORED / "arrays")
    ]
    settings = (ROOT / "docs/ci.md").read_text().split("```ini\n")[1].split("```")[0]
    settings += (
        "[convert]\nsplit = a=0.5,b=50%\nexpect = x:range=0..1,sum=1\nresize: 8x8\ndeny=warnings\n"
    )
    return {
        "containers": [
            [
                short_tar({"a.hcpe": records, "b/c.hcpe.gz": gzip.compress(records)}),
                tar_with_links(records),
            ],
            [zip_of({"a.hcpe": records, "b.zip": zip_of({"c.hcpe": records})})],
            [
                gzip.compress(records) * 2,
                zstd(records),
                lzma.compress(records),
                bz2.compress(records),
            ],
        ],
        "manifest": [
            [compact(json.loads(read(STORED / name / "manifest.json")), "stats")]
            for name in folders
        ],
        "reports": [
            [compact(report("check", STORED / "games"))],
            [compact(report("check", STORED / "arrays"))],
            [compact(part) for part in parts],
        ],
        "config": [[settings.encode()]],
        "doctor": [[answers(), answers(exception="libcudart.so.12: cannot open shared object")]],
        "resume": [[b"\x10\0\1\0", b"\0\2\7\x08\x40\0\0\xf0"]] * 3,
    }


def compact(document, *left_out):
    kept = {key: value for key, value in document.items() if key not in left_out}
    return json.dumps(kept, separators=(",", ":")).encode()


def all_seeds():
    """By target, the files of each variant. It writes into the working folder."""
    return shogi() | board_games() | self_play() | arrays() | tables() | annotations() | documents()


def write_seeds(folder):
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        seeds = all_seeds()
    for target, variants in seeds.items():
        for variant, files in enumerate(variants):
            for index, content in enumerate(files):
                for mode in (0, 1, 2, 3, 4, 6, 7):
                    name = f"{folder}/{target}/seed-{variant}-{index}-{mode}"
                    write(name, bytes([mode << 4 | variant]) + content)


if __name__ == "__main__":
    write_seeds(Path(sys.argv[1]).resolve())
