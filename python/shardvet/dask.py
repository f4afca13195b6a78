"""Runs the parts of a job on a Dask cluster, and merges them.

The workers need shardvet too, and must see the inputs and the output's folder at the same paths.
"""

# Made by scripts/python_signatures.py from the tables in src/options/. Do not edit.

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Literal

from shardvet._dask import Client, run_check, run_convert
from shardvet._options import DType, Expectation, Paths, Shape, StrPath, vets_keywords
from shardvet._progress import ProgressChoice
from shardvet._report import Report

__all__ = ["check", "convert"]


@vets_keywords
def check(
    paths: Paths,
    *,
    client: Client | None = None,
    parts: int | None = None,
    progress: ProgressChoice = None,
    dedupe: bool | str | None = None,
    exclude: str | Iterable[str] | None = None,
    ignore: str | Iterable[str] | None = None,
    max_bad: int | str | None = None,
    force: bool | None = None,
    html: StrPath | None = None,
    format: str | None = None,
    include: str | Iterable[str] | None = None,
    warn: str | Iterable[str] | None = None,
    deny: str | Iterable[str] | None = None,
    temp_dir: StrPath | None = None,
    device: str | None = None,
    threads: int | None = None,
    simd: str | None = None,
    against: StrPath | Iterable[StrPath] | None = None,
    near: bool | None = None,
    memory: int | str | None = None,
    config: StrPath | Iterable[StrPath] | None = None,
    baseline: StrPath | None = None,
    drift: Mapping[str, float | str] | str | Iterable[str] | None = None,
    min_records: int | None = None,
    junit: StrPath | None = None,
    min_ply: int | None = None,
    max_ply: int | None = None,
    max_score: int | None = None,
    drop_draws: bool | None = None,
    drop_repeats: bool | None = None,
    drop_in_check: bool | None = None,
    drop_tactical: bool | None = None,
    min_pieces: int | None = None,
    min_moves: int | None = None,
    min_rating: int | None = None,
    endings: str | int | Iterable[str | int] | None = None,
    classes: int | None = None,
    ignore_label: int | Iterable[int] | None = None,
    class_names: StrPath | None = None,
    shape: Shape | None = None,
    expect: Mapping[str, Expectation | str] | str | Iterable[str] | None = None,
    struct: str | None = None,
    dataset_layout: str | Iterable[str] | None = None,
    data: str | int | None = None,
    label: str | int | None = None,
    labels_file: StrPath | None = None,
    columns: str | int | Iterable[str | int] | None = None,
    id: str | int | None = None,
    encoding: str | None = None,
    root: StrPath | None = None,
    masks: StrPath | None = None,
    image_suffix: str | None = None,
    mask_suffix: str | None = None,
    mask_map: str | Iterable[str] | None = None,
    box_format: str | None = None,
    stats: bool | None = None,
) -> Report:
    """Does what shardvet.check does, on a cluster.

    A wrong option raises ValueError, and a job that cannot be done raises Error. Bad data gives a
    report that is false.

    Args:
        client: The cluster. Default: the current client.
        parts: The number of parts. Default: one for each thread of the cluster.
        progress: A function that gets a `Progress` about ten times a second, or False for no
            progress. Default: a long job shows a bar in a terminal or a notebook.
        dedupe: Find repeated records; only the first is written. `dedupe="input"` compares only the
            position or the image. `dedupe="average"` also gives each shogi position in shards the
            mean targets of its copies.
        exclude: In folders and archives, leave out what matches.
        ignore: Switch a rule off.
        max_bad: Fail above this many bad records. Default: 0 for check, 10% for clean and convert.
            In Python: 10 or "1%".
        force: Replace an earlier output.
        html: Write the report as one self-contained page.
        format: Read the inputs as this format instead of detecting it.
        include: In folders and archives, take only the files that match.
        warn: Make a rule a warning: counted, but kept.
        deny: Make a rule an error; `deny="warnings"` takes them all.
        temp_dir: Where archives and pipes are unpacked, and `memory` overflows. Default: $TMPDIR,
            or /tmp.
        device: auto, cpu, cuda or cuda:N. auto takes the GPU only where it wins.
        threads: Default: the CPUs that this process may use.
        simd: auto, portable, avx2 or avx512. All give the same results.
        against: Find records whose position or image is in this test set; none is written.
        near: Make `dedupe` and `against` also match images that were resized or encoded again.
        memory: Memory that these options use before spilling to `temp_dir`, and that threads share
            for large images. Default: 1GiB.
        config: Take options from an INI file. Keywords override it.
        baseline: Fail if the data has drifted from this JSON report of a good run.
        drift: How far a measure may drift, or off: schema, results, labels, classes, scores,
            correlation, duplicates, channels, samples, candidates, entropy or length. In Python:
            {"scores": "off"}.
        min_records: Fail with fewer good records than this.
        junit: Write the report as JUnit XML too.
        min_ply: Leave out positions before move N. The first move is 1.
        max_ply: Leave out positions after move N.
        max_score: Leave out positions whose score is above N or below -N.
        drop_draws: Leave out drawn games.
        drop_repeats: Leave out shogi moves that return to a board of the last 16 plies.
        drop_in_check: Leave out chess positions in which the side to move is in check.
        drop_tactical: Leave out chess positions whose move captures or promotes.
        min_pieces: Leave out chess positions with fewer pieces, counting pawns and kings.
        min_moves: Leave out games of fewer moves.
        min_rating: Leave out games unless both players are rated this high.
        endings: Keep only games that end so: resign, declaration, repetition, move-limit, draw,
            time, illegal, perpetual-check, interrupted or unknown.
        classes: Labels and mask values must be from 0 to N-1.
        ignore_label: A label or mask value that the loss ignores. Default: -100.
        class_names: The classes in the order of their numbers, one a line.
        shape: The shape that each record's data must have, such as 28x28. In Python: (28, 28).
        expect: Rules for a named array, as in policy:shape=362,range=0..1,sum=1. Also
            dtype=float32, values=-1/0/1, mask=legal, axis=last, tol=0.01 and nan=allow. In Python:
            {"policy": {"shape": (362,), "range": (0, 1), "sum": 1}}.
        struct: Read records of one size, as in board:uint8[2,8,8],policy:float32[65],value:float32.
            Also pad=N, header=N, endian=big and align=c.
        dataset_layout: How a folder is laid out: coco, yolo, voc, class-folders, masks, table,
            images, array-files or data-files.
        data: The column, array or field that the network reads.
        label: The column, array or field that holds the labels, or `none`. Columns such as a,b,c
            each have 0 or 1 for one class.
        labels_file: The labels of an IDX or .npy input.
        columns: A table's features, by name or index: a,b,c or 1-784.
        id: A column, array or field to carry along as an identifier.
        encoding: The encoding of tables and `class_names`, such as gbk or cp1252. Default: UTF-8.
        root: Where the paths in a table or a COCO file start. Default: its own folder.
        masks: A mask for each image, under the same name.
        image_suffix: How images' names end, such as _leftImg8bit.png.
        mask_suffix: How masks' names end, such as _gtFine_labelIds.png.
        mask_map: The classes of masks' values or colours: 255=1, 128..255=1, #ff0000=2, or a file
            of colours.
        box_format: What the four numbers of a box in Parquet, Arrow or JSON Lines are: xywh, xyxy,
            cxcywh, or `none` if they are no box. Default: the form that fits the images.
        stats: Decode JPEG fully, for pixel statistics.
    """
    return run_check(**locals())


@vets_keywords
def convert(
    paths: Paths,
    output: StrPath,
    *,
    client: Client | None = None,
    parts: int | None = None,
    progress: ProgressChoice = None,
    resize: Shape | None = None,
    dedupe: bool | str | None = None,
    exclude: str | Iterable[str] | None = None,
    ignore: str | Iterable[str] | None = None,
    max_bad: int | str | None = None,
    force: bool | None = None,
    html: StrPath | None = None,
    to: str | None = None,
    skip_existing: bool | None = None,
    shard_size: int | str | None = None,
    shard_records: int | None = None,
    format: str | None = None,
    include: str | Iterable[str] | None = None,
    warn: str | Iterable[str] | None = None,
    deny: str | Iterable[str] | None = None,
    temp_dir: StrPath | None = None,
    device: str | None = None,
    threads: int | None = None,
    simd: str | None = None,
    against: StrPath | Iterable[StrPath] | None = None,
    near: bool | None = None,
    fit_scores: bool | None = None,
    shuffle: bool | None = None,
    split: Mapping[str, float | str] | str | None = None,
    sample: int | None = None,
    seed: int | None = None,
    memory: int | str | None = None,
    config: StrPath | Iterable[StrPath] | None = None,
    baseline: StrPath | None = None,
    drift: Mapping[str, float | str] | str | Iterable[str] | None = None,
    min_records: int | None = None,
    junit: StrPath | None = None,
    min_ply: int | None = None,
    max_ply: int | None = None,
    max_score: int | None = None,
    drop_draws: bool | None = None,
    drop_repeats: bool | None = None,
    drop_in_check: bool | None = None,
    drop_tactical: bool | None = None,
    min_pieces: int | None = None,
    min_moves: int | None = None,
    min_rating: int | None = None,
    endings: str | int | Iterable[str | int] | None = None,
    all_plies: bool | None = None,
    classes: int | None = None,
    ignore_label: int | Iterable[int] | None = None,
    class_names: StrPath | None = None,
    shape: Shape | None = None,
    expect: Mapping[str, Expectation | str] | str | Iterable[str] | None = None,
    struct: str | None = None,
    dataset_layout: str | Iterable[str] | None = None,
    data: str | int | None = None,
    label: str | int | None = None,
    labels_file: StrPath | None = None,
    columns: str | int | Iterable[str | int] | None = None,
    id: str | int | None = None,
    encoding: str | None = None,
    root: StrPath | None = None,
    masks: StrPath | None = None,
    image_suffix: str | None = None,
    mask_suffix: str | None = None,
    mask_map: str | Iterable[str] | None = None,
    box_format: str | None = None,
    stats: bool | None = None,
    dtype: DType | None = None,
    normalize: bool | None = None,
    layout: Literal["nchw", "nhwc"] | None = None,
    fit: str | None = None,
) -> Report:
    """Converts to shards. The parts lie in a temporary folder beside the output.

    A wrong option raises ValueError, and a job that cannot be done raises Error. Bad data gives a
    report that is false.

    Args:
        client: The cluster. Default: the current client.
        parts: The number of parts. Default: one for each thread of the cluster.
        progress: A function that gets a `Progress` about ten times a second, or False for no
            progress. Default: a long job shows a bar in a terminal or a notebook.
        resize: Resize pictures, and their masks and boxes with them. In Python: (224, 224).
        dedupe: Find repeated records; only the first is written. `dedupe="input"` compares only the
            position or the image. `dedupe="average"` also gives each shogi position in shards the
            mean targets of its copies.
        exclude: In folders and archives, leave out what matches.
        ignore: Switch a rule off.
        max_bad: Fail above this many bad records. Default: 0 for check, 10% for clean and convert.
            In Python: 10 or "1%".
        force: Replace an earlier output.
        html: Write the report as one self-contained page.
        to: The format to write. Default: by the output's extension, else shards.
        skip_existing: Add to a folder only the files that it does not have yet.
        shard_size: The largest shard. Default: 256MiB.
        shard_records: The most records in a shard.
        format: Read the inputs as this format instead of detecting it.
        include: In folders and archives, take only the files that match.
        warn: Make a rule a warning: counted, but kept.
        deny: Make a rule an error; `deny="warnings"` takes them all.
        temp_dir: Where archives and pipes are unpacked, and `memory` overflows. Default: $TMPDIR,
            or /tmp.
        device: auto, cpu, cuda or cuda:N. auto takes the GPU only where it wins.
        threads: Default: the CPUs that this process may use.
        simd: auto, portable, avx2 or avx512. All give the same results.
        against: Find records whose position or image is in this test set; none is written.
        near: Make `dedupe` and `against` also match images that were resized or encoded again.
        fit_scores: Fit the scale of each shogi input's scores to its results, and store the win
            rates in the shards.
        shuffle: Write the records in a random order.
        split: Write one output for each name, as in train=0.98,val=0.02. In Python: {"train": 0.98,
            "val": 0.02}.
        sample: Write only N records, chosen at random.
        seed: For `shuffle`, `split` and `sample`. Default: 0.
        memory: Memory that these options use before spilling to `temp_dir`, and that threads share
            for large images. Default: 1GiB.
        config: Take options from an INI file. Keywords override it.
        baseline: Fail if the data has drifted from this JSON report of a good run.
        drift: How far a measure may drift, or off: schema, results, labels, classes, scores,
            correlation, duplicates, channels, samples, candidates, entropy or length. In Python:
            {"scores": "off"}.
        min_records: Fail with fewer good records than this.
        junit: Write the report as JUnit XML too.
        min_ply: Leave out positions before move N. The first move is 1.
        max_ply: Leave out positions after move N.
        max_score: Leave out positions whose score is above N or below -N.
        drop_draws: Leave out drawn games.
        drop_repeats: Leave out shogi moves that return to a board of the last 16 plies.
        drop_in_check: Leave out chess positions in which the side to move is in check.
        drop_tactical: Leave out chess positions whose move captures or promotes.
        min_pieces: Leave out chess positions with fewer pieces, counting pawns and kings.
        min_moves: Leave out games of fewer moves.
        min_rating: Leave out games unless both players are rated this high.
        endings: Keep only games that end so: resign, declaration, repetition, move-limit, draw,
            time, illegal, perpetual-check, interrupted or unknown.
        all_plies: Also write plies that have no candidates, and those that have no score, as 0.
        classes: Labels and mask values must be from 0 to N-1.
        ignore_label: A label or mask value that the loss ignores. Default: -100.
        class_names: The classes in the order of their numbers, one a line.
        shape: The shape that each record's data must have, such as 28x28. In Python: (28, 28).
        expect: Rules for a named array, as in policy:shape=362,range=0..1,sum=1. Also
            dtype=float32, values=-1/0/1, mask=legal, axis=last, tol=0.01 and nan=allow. In Python:
            {"policy": {"shape": (362,), "range": (0, 1), "sum": 1}}.
        struct: Read records of one size, as in board:uint8[2,8,8],policy:float32[65],value:float32.
            Also pad=N, header=N, endian=big and align=c.
        dataset_layout: How a folder is laid out: coco, yolo, voc, class-folders, masks, table,
            images, array-files or data-files.
        data: The column, array or field that the network reads.
        label: The column, array or field that holds the labels, or `none`. Columns such as a,b,c
            each have 0 or 1 for one class.
        labels_file: The labels of an IDX or .npy input.
        columns: A table's features, by name or index: a,b,c or 1-784.
        id: A column, array or field to carry along as an identifier.
        encoding: The encoding of tables and `class_names`, such as gbk or cp1252. Default: UTF-8.
        root: Where the paths in a table or a COCO file start. Default: its own folder.
        masks: A mask for each image, under the same name.
        image_suffix: How images' names end, such as _leftImg8bit.png.
        mask_suffix: How masks' names end, such as _gtFine_labelIds.png.
        mask_map: The classes of masks' values or colours: 255=1, 128..255=1, #ff0000=2, or a file
            of colours.
        box_format: What the four numbers of a box in Parquet, Arrow or JSON Lines are: xywh, xyxy,
            cxcywh, or `none` if they are no box. Default: the form that fits the images.
        stats: Decode JPEG fully, for pixel statistics.
        dtype: Store the data as this type, such as float16.
        normalize: Scale 8- and 16-bit pixels to 0..1.
        layout: Put pictures' channels first or last.
        fit: How `resize` meets another aspect ratio: crop, pad, stretch, or short to scale only the
            short side to that size. Default: pad for images with boxes, and otherwise crop.
    """
    return run_convert(**locals())
