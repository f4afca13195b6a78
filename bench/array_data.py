"""Inputs of arrays, tables and images."""

import gzip
import io
import struct
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from safetensors.numpy import save_file

from bench.game_data import write_tar
from bench.inputs import Case, Order

SEED = 1
ROW = (3, 32, 32)
ROW_BYTES = 4 * 3 * 32 * 32
BLOCK_ROWS = 16384
PHOTO_SIZE = (500, 375)
FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist")


def noise(*shape: int) -> NDArray[np.float32]:
    return np.random.default_rng(SEED).standard_normal(shape, np.float32)


def classes(count: int, kinds: int = 10) -> NDArray[np.int64]:
    return np.random.default_rng(SEED).permutation(count) % kinds


@cache
def fashion_file(name: str, header_size: int) -> NDArray[np.uint8]:
    content = gzip.decompress((FASHION_MNIST / f"t10k-{name}-ubyte.gz").read_bytes())
    return np.frombuffer(content, np.uint8, offset=header_size)


def fashion(order: Order, count: int) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """Fashion-MNIST's test images and labels, from Debian's package, repeated as needed."""
    order.origin = "real"
    images, labels = fashion_file("images-idx3", 16), fashion_file("labels-idx1", 8)
    return np.resize(images, (count, 28, 28)), np.resize(labels, count)


def saved(order: Order, array: NDArray[Any], name: str = "a.npy") -> Path:
    np.save(order.folder / name, array)
    return order.folder / name


def npy(order: Order) -> Path:
    """It is written block by block, as it may be larger than the memory."""
    count = order.count(ROW_BYTES, least=40)
    block = noise(min(count, BLOCK_ROWS), *ROW)
    with (order.folder / "a.npy").open("wb") as file:
        header = {"descr": "<f4", "fortran_order": False, "shape": (count, *ROW)}
        np.lib.format.write_array_header_1_0(file, header)
        for done in range(0, count, BLOCK_ROWS):
            block[: count - done].tofile(file)
    return order.folder / "a.npy"


def npy_labels(order: Order) -> Path:
    return saved(order, np.resize(classes(1_000_000), order.count(8, least=100)), "labels.npy")


def npy_fortran(order: Order) -> Path:
    return saved(order, noise(256, order.count(4 * 256, least=2)).T)


def npy_pictures(order: Order) -> Path:
    return saved(order, noise(order.count(4 * 256 * 256 * 3, least=2), 256, 256, 3))


def pairs(order: Order) -> dict[str, Any]:
    count = order.count(ROW_BYTES, least=40)
    return {"x": noise(count, *ROW), "y": classes(count)}


def npz(order: Order) -> Path:
    np.savez(order.folder / "a.npz", **pairs(order))
    return order.folder / "a.npz"


def npz_deflated(order: Order) -> Path:
    images, labels = fashion(order, order.count(440, least=20))
    np.savez_compressed(order.folder / "a.npz", x=images, y=labels)
    return order.folder / "a.npz"


def safetensors(order: Order) -> Path:
    save_file(pairs(order), order.folder / "a.safetensors")
    return order.folder / "a.safetensors"


def idx(order: Order) -> Path:
    images, _ = fashion(order, order.count(784, least=20))
    header = struct.pack(">4I", 0x803, *images.shape)
    return order.repeated("a-images-idx3-ubyte", images.tobytes(), header)


def gzipped(source: Case, order: Order) -> Path:
    """The order's size is that of the data before compression."""
    original = order.input_of(source, order.size)
    path = order.folder / f"{original.name}.gz"
    path.write_bytes(gzip.compress(original.read_bytes(), 6))
    return path


def cifar(label_kinds: tuple[int, ...], name: str, order: Order) -> Path:
    """Files of up to 10,000 records, whose pixels are tiles of photographs."""
    count = order.count(3072, least=20, most=10_000)
    tiles = []
    for content in photographs(order):
        pixels = np.asarray(Image.open(io.BytesIO(content)).convert("RGB").resize((480, 352)))
        tiles.append(pixels.reshape(11, 32, 15, 32, 3).transpose(0, 2, 4, 1, 3).reshape(-1, 3072))
    fine = classes(count, label_kinds[-1])
    labels = [(fine * kinds // label_kinds[-1]).astype(np.uint8) for kinds in label_kinds]
    records = np.column_stack([*labels, np.resize(np.concatenate(tiles), (count, 3072))])
    return order.copies(name, [records.tobytes()])


def table(order: Order, names: list[str], rows: list[list[Any]]) -> Path:
    text = "".join(",".join(map(repr, row)) + "\n" for row in rows)
    return order.repeated("a.csv", text.encode(), f"{','.join(names)}\n".encode())


def pixel_table(order: Order) -> Path:
    """Fashion-MNIST, laid out as on Kaggle."""
    images, labels = fashion(order, order.count(2300, least=20, most=5000))
    rows = np.column_stack([labels, images.reshape(-1, 784)]).tolist()
    return table(order, ["label", *(f"pixel{i}" for i in range(1, 785))], rows)


def float_table(order: Order) -> Path:
    """Doubles at full precision, as pandas writes them."""
    count = order.count(640, least=20, most=15_000)
    values = np.random.default_rng(SEED).standard_normal((count, 32)).tolist()
    rows = [[*row, label] for row, label in zip(values, classes(count).tolist(), strict=True)]
    return table(order, [*(f"f{i}" for i in range(32)), "label"], rows)


def encoded(image: Image.Image, kind: str, **options: Any) -> bytes:
    content = io.BytesIO()
    image.save(content, kind, **options)
    return content.getvalue()


@cache
def made_up_photograph(seed: int) -> bytes:
    """Shapes at every scale with grain, which at this quality take about 60 kB."""
    rng = np.random.default_rng(seed)
    pixels = np.full((*PHOTO_SIZE[::-1], 3), 128.0)
    for cells, strength, channels in ((4, 70, 3), (20, 40, 3), (100, 25, 1), (400, 12, 1)):
        grid = rng.integers(0, 256, (cells, cells, channels), np.uint8).repeat(3 // channels, 2)
        layer = Image.fromarray(grid).resize(PHOTO_SIZE, Image.Resampling.BICUBIC)
        pixels += (np.asarray(layer) / 128 - 1) * strength
    return encoded(Image.fromarray(pixels.clip(0, 255).astype(np.uint8)), "JPEG", quality=90)


def photographs(order: Order) -> list[bytes]:
    count = order.count(60_000, most=50)
    files = order.real("vision/**/*.jpg")
    real = [file.read_bytes() for file in files if file.stat().st_size > 15_000]
    if not real:
        order.origin = "generated"
    return real[:count] or [made_up_photograph(seed) for seed in range(count)]


def jpeg(order: Order) -> Path:
    return order.copies("{label}/{index}.jpg", photographs(order), least=2)


def png(order: Order) -> Path:
    images = [Image.open(io.BytesIO(content)).convert("RGB") for content in photographs(order)]
    return order.copies("{label}/{index}.png", [encoded(i, "PNG") for i in images], least=2)


def webdataset(order: Order) -> Path:
    """Small samples, so that the tar's own cost shows."""
    images, labels = fashion(order, order.count(2560, least=100))
    members: dict[str, bytes] = {}
    for key, (image, label) in enumerate(zip(images, labels, strict=True)):
        content = io.BytesIO()
        np.save(content, image)
        members |= {f"{key:07}.npy": content.getvalue(), f"{key:07}.cls": b"%d" % label}
    return write_tar(order.folder / "a.tar", members)


def with_checksum(content: bytes) -> bytes:
    """Appends TFRecord's masked CRC-32C."""
    crc = 2**32 - 1
    for byte in content:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    crc ^= 2**32 - 1
    return content + (((crc >> 15 | crc << 17) + 0xA282EAD8) % 2**32).to_bytes(4, "little")


def protobuf_field(number: int, content: bytes) -> bytes:
    """The content must be shorter than 16 KiB."""
    high, low = divmod(len(content), 128)
    return bytes([number << 3 | 2, *([low | 128, high] if high else [low])]) + content


def tfrecord(order: Order) -> Path:
    for file in order.real("images/tfrecord/mnist-first200.tfrecord"):
        return order.repeated("a.tfrecord", file.read_bytes())
    content = b""
    for image, label in zip(*fashion(order, order.count(3200, least=20, most=200)), strict=True):
        features = b""
        for name, kind, values in ((b"image", 2, image.astype("<f4")), (b"label", 3, label)):
            feature = protobuf_field(kind, protobuf_field(1, values.tobytes()))
            features += protobuf_field(1, protobuf_field(1, name) + protobuf_field(2, feature))
        example = protobuf_field(1, features)
        content += with_checksum(struct.pack("<Q", len(example))) + with_checksum(example)
    return order.repeated("a.tfrecord", content)
