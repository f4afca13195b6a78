"""Makes detection datasets, and a folder of photos among which some are copies."""

import io
import json
from pathlib import Path

import numpy as np
from PIL import Image

from bench.array_data import encoded, made_up_photograph, photographs
from bench.inputs import Order

CLASSES = 80
OBJECTS = 7  # COCO's images have so many on average.
VOC_OBJECT = """\t<object>
\t\t<name>class {}</name>
\t\t<pose>Unspecified</pose>
\t\t<truncated>0</truncated>
\t\t<difficult>0</difficult>
\t\t<bndbox>
\t\t\t<xmin>{}</xmin>
\t\t\t<ymin>{}</ymin>
\t\t\t<xmax>{}</xmax>
\t\t\t<ymax>{}</ymax>
\t\t</bndbox>
\t</object>
"""


def coco(order: Order) -> Path:
    """An annotation file without its images. As in the official ones, the order is random."""
    rng = np.random.default_rng(0)
    count = order.count(OBJECTS * 550, least=2)
    annotations = []
    for index, image in enumerate(rng.integers(0, count, OBJECTS * count).tolist()):
        points = (rng.random((rng.integers(6, 44), 2)) * 200 + rng.random(2) * 280).round(2)
        corner, size = points.min(0), np.ptp(points, axis=0).round(2)
        annotations.append(
            {
                "segmentation": [points.ravel().tolist()],
                "area": size.prod() / 2,
                "iscrowd": 0,
                "image_id": image,
                "bbox": [*corner, *size],
                "category_id": index % CLASSES,
                "id": index + 1,
            }
        )
    document = {
        "images": [
            {"license": 1, "file_name": f"{i:012}.jpg", "height": 480, "width": 640, "id": i}
            for i in range(count)
        ],
        "annotations": annotations,
        "categories": [{"id": i, "name": f"class {i}"} for i in range(CLASSES)],
    }
    path = order.folder / "instances_train.json"
    path.write_text(json.dumps(document, separators=(",", ": ")))
    return path


def yolo(order: Order) -> Path:
    rng = np.random.default_rng(0)
    folder = order.copies("images/train/{index}.jpg", photographs(order))
    (folder / "labels/train").mkdir(parents=True)
    for image in sorted((folder / "images/train").iterdir()):
        boxes = rng.random((OBJECTS, 4)) * 0.3 + (0.35, 0.35, 0.05, 0.05)
        rows = np.column_stack([rng.integers(0, CLASSES, OBJECTS), boxes])
        np.savetxt(folder / f"labels/train/{image.stem}.txt", rows, "%d" + " %.6f" * 4)
    (folder / "data.yaml").write_text(f"train: images/train\nnc: {CLASSES}\n")
    return folder


def voc(order: Order) -> Path:
    """Annotation files without their images."""
    boxes = np.random.default_rng(0).integers(1, 200, (50, OBJECTS, 4)) + np.array([0, 0, 200, 200])
    size = "\t<size>\n\t\t<width>640</width>\n\t\t<height>480</height>\n\t</size>\n"
    texts = ("".join(VOC_OBJECT.format(i, *box) for i, box in enumerate(own)) for own in boxes)
    contents = [f"<annotation>\n{size}{text}</annotation>\n".encode() for text in texts]
    return order.copies("Annotations/{index}.xml", contents)


def scraped(order: Order) -> Path:
    """One photo in ten has a copy of half the size."""
    contents = [made_up_photograph(seed) for seed in range(order.count(60_000, least=2))]
    halves = (Image.open(io.BytesIO(content)).reduce(2) for content in contents[::10])
    contents += [encoded(half, "JPEG") for half in halves]
    return order.copies("{index}.jpg", contents, least=len(contents))
