"""The usual tools for detection datasets and scraped images, as `Peer.run` wants them.

They are imported late, because the tests' environment lacks most of them.
"""

import io
import os
import xml.etree.ElementTree as ET
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from bench.box_data import CLASSES
from bench.inputs import files_of


def load_coco(source: Path, outputs: Path) -> None:
    from pycocotools.coco import COCO

    with redirect_stdout(io.StringIO()):
        COCO(source)


def scan_yolo(source: Path, outputs: Path) -> None:
    """Ultralytics' scan does not decode a JPEG, so this adds the decode that its loader does."""
    os.environ["YOLO_OFFLINE"] = "true"
    import cv2
    from ultralytics.data.utils import img2label_paths, verify_image_label

    cv2.setNumThreads(1)
    images = [str(path) for path in files_of(source / "images")]
    for image, label in zip(images, img2label_paths(images), strict=True):
        if verify_image_label((image, label, "", False, CLASSES, 0, 0, False))[0] is None:
            raise RuntimeError(f"Ultralytics refuses {image}")
        cv2.imread(image)


def parse_voc(source: Path, outputs: Path) -> None:
    for path in files_of(source):
        for box in ET.parse(path).iter("bndbox"):
            for side in box:
                float(side.text or "")


def find_issues(source: Path, outputs: Path) -> None:
    """These are its default checks. One is for blur, which shardvet does not judge."""
    from cleanvision import Imagelab

    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        Imagelab(str(source), verbose=False).find_issues(n_jobs=1, verbose=False)
