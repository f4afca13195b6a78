"""Public exports, with the verdicts that pycocotools and Ultralytics give them."""

import pytest

from tests.e2e.boxes import checked
from tests.e2e.support import CORPUS, needs_corpus, report

# Each has its images, its objects, and words of its errors.
SETS = {
    "coco/roboflow-chess": (29, 376, []),
    "coco/mmpose-keypoints": (4, 14, []),
    "coco/labelformat-rle": (5, 7, []),
    "coco/datumaro-instances": (2, 3, []),
    "coco/sahi": (3, 22, []),
    "coco/coco2014-mini": (6, 4, ["annotation 89 (hot dog)", "annotation 113"]),
    "yolo/roboflow-packages": (4, 7, []),
    "yolo/roboflow-barcode": (5, 5, []),
    "yolo/labelformat-detect": (2, 16, []),
    **{f"yolo/cvat-{name}": (1, 2, []) for name in ("detect", "segment", "obb", "list", "darknet")},
    "yolo/cvat-pose": (1, 1, []),
    "voc/bccd": (8, 133, ["00338.xml, line 158, object 12", "00343.xml, line 50, object 3"]),
    "voc/datumaro-parts": (2, 2, []),
    "voc/labelformat": (2, 16, []),
}


@needs_corpus
@pytest.mark.parametrize("name", SETS)
def test_the_verdict(name):
    images, objects, errors = SETS[name]
    document = checked(CORPUS / "vision" / name)
    messages = " ".join(f["message"] for f in document["findings"] if f["severity"] == "error")
    assert (document["records"], document["dataset"]["objects"]["count"]) == (images, objects)
    assert bool(messages) == bool(errors)
    assert all(words in messages for words in errors)
    report("clean", CORPUS / "vision" / name, "-o", "out", "--max-bad", 1)
    report("check", "out")
