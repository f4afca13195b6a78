#include "kernels/rules/tables.h"

const struct rule_info storage_rules[RULE_COUNT] = {
    [RULE_EMPTY_FILE] =
        {
            .name = "empty-file",
            .severity = SEVERITY_ERROR,
            .summary = "A data file holds nothing.",
            .harm = "Loaders divide by its length or read a last record that is not there.",
            .cause = "A generator that died before its first write, a full disk, or a failed copy.",
            .cure = "Make or copy the file again, or leave it out with --exclude.",
        },
    [RULE_UNKNOWN_FORMAT] =
        {
            .name = "unknown-format",
            .severity = SEVERITY_ERROR,
            .summary = "A file that should be data is in no format that shardvet reads.",
            .harm = "It was not checked, and a trainer would take its bytes for records.",
            .cause = "A download that saved an error page, a Git LFS pointer, or a misnamed file.",
            .cure = "Fetch the real file, name its format with --format, or use --exclude.",
        },
    [RULE_WRONG_FORMAT] =
        {
            .name = "wrong-format",
            .severity = SEVERITY_ERROR,
            .summary = "A file holds text, and has the extension of a binary format.",
            .harm = "A trainer takes the letters for binary records, and crashes or learns noise.",
            .cause = "A conversion to binary that was left out, or a file that was only renamed.",
            .cure = "`shardvet convert` writes the binary format. If text is meant, rename the "
                    "file, or pass --format.",
        },
    [RULE_UNREADABLE] =
        {
            .name = "unreadable",
            .severity = SEVERITY_ERROR,
            .summary = "A file, a folder or part of a file could not be read.",
            .harm = "What was not read was not checked.",
            .cause =
                "Permissions, a broken link, a failing disk, or a file that changed meanwhile.",
            .cure = "Fix the cause that the message names, and check again.",
        },
    [RULE_TRUNCATED] =
        {
            .name = "truncated",
            .severity = SEVERITY_ERROR,
            .summary = "The data ends in the middle of a record, an image, an archive or a "
                       "compressed stream.",
            .harm = "Loaders fail, or silently lose the rest. dlshogi takes an hcpe file with an "
                    "incomplete last record for hcpe3 and crashes. Anything appended later is "
                    "misaligned.",
            .cause =
                "A writer that was killed or is still running, a full disk, or a cut download.",
            .cure = "`shardvet clean` keeps the whole records before the cut.",
        },
    [RULE_CHECKSUM] =
        {
            .name = "checksum",
            .severity = SEVERITY_ERROR,
            .summary =
                "Compressed data, an archive, a record or a shard fails its integrity check.",
            .harm = "Altered records often still look legal, so nothing that the checksum covers "
                    "can be trusted.",
            .cause = "A bad copy, a failing disk or memory, or an edit after writing.",
            .cure = "Copy the file again. `shardvet clean` drops a damaged shard block or a small "
                    "compressed member; a larger member fails the whole dataset.",
        },
    [RULE_MANIFEST] =
        {
            .name = "manifest",
            .severity = SEVERITY_ERROR,
            .summary = "A shard folder's manifest.json, or the state.json of a saved dataset, is "
                       "missing or does not make sense.",
            .harm = "There is no way to tell whether the shards are complete and intact.",
            .cause = "A copy of the shards alone, or an edit by hand.",
            .cure = "Restore manifest.json, or convert the sources again.",
        },
    [RULE_SHARD_MISSING] =
        {
            .name = "shard-missing",
            .severity = SEVERITY_ERROR,
            .summary = "A shard is missing that a manifest lists, or that the numbers of the "
                       "others call for.",
            .harm = "Training silently sees only part of the data.",
            .cause = "An unfinished upload or download.",
            .cure = "Copy the shard again, or `shardvet clean` the rest into a new folder. For a "
                    "part of a Hugging Face dataset, pass --warn shard-missing.",
        },
    [RULE_SHARD_STRAY] =
        {
            .name = "shard-stray",
            .severity = SEVERITY_ERROR,
            .summary = "A shard folder holds a safetensors file that the manifest does not list, "
                       "or Parquet shards of two uploads.",
            .harm = "A loader that takes every file in the folder trains on unchecked data.",
            .cause = "One set of shards was copied over a larger one.",
            .cure = "Move the file out of the folder.",
        },
    [RULE_BAD_HEADER] =
        {
            .name = "bad-header",
            .severity = SEVERITY_ERROR,
            .summary = "A file's header cannot be parsed, or does not fit its data.",
            .harm = "Loaders refuse the file, or cut its bytes into the wrong records.",
            .cause = "Damage, an edit by hand, or a faulty writer.",
            .cure = "Write or copy the file again.",
        },
    [RULE_TRAILING_DATA] =
        {
            .name = "trailing-data",
            .severity = SEVERITY_WARNING,
            .summary = "Bytes follow the data that the header announces.",
            .harm = "Most loaders ignore them; torchvision's IDX reader fails.",
            .cause = "A header that was not updated, or a file written over a longer one.",
            .cure = "Make sure that they are not records. `shardvet clean` leaves them out.",
        },
    [RULE_APPENDED_DATA] =
        {
            .name = "appended-data",
            .severity = SEVERITY_ERROR,
            .summary = "A second file begins where the first one ends.",
            .harm = "Loaders read the first and silently lose the rest.",
            .cause = "numpy.save called twice on one open file, or tars joined with cat.",
            .cure = "Save the parts as files of their own, or join them before saving.",
        },
    [RULE_TOO_LARGE] =
        {
            .name = "too-large",
            .severity = SEVERITY_ERROR,
            .summary = "A record, an image or a header is larger than shardvet's limits.",
            .harm = "Loading it may exhaust the memory. It was not checked.",
            .cause = "A damaged size, or a decompression bomb.",
            .cure = "Leave it out. The manual's page on usage lists the limits.",
        },
    [RULE_PICKLE] =
        {
            .name = "pickle",
            .severity = SEVERITY_ERROR,
            .summary = "The data is a Python pickle, which shardvet never loads.",
            .harm = "Loading a pickle runs whatever code it holds, and nothing in it was checked.",
            .cause = "An array of objects, such as ragged lists or a dictionary; CIFAR's Python "
                     "edition.",
            .cure = "Save plain arrays of one shape each, or fetch the binary edition.",
        },
    [RULE_UNSAFE_NAME] =
        {
            .name = "unsafe-name",
            .severity = SEVERITY_ERROR,
            .summary = "An archive member's name leads out of the archive's folder.",
            .harm = "Unpacking it could overwrite other files.",
            .cause = "An archive made with .. in its paths, by accident or to do harm.",
            .cure = "Make the archive again from inside the dataset's folder. shardvet never "
                    "writes such a member.",
        },
    [RULE_REPEATED_NAME] =
        {
            .name = "repeated-name",
            .severity = SEVERITY_ERROR,
            .summary = "Two archive members, arrays or fields have the same name.",
            .harm = "Loaders take one and silently lose the other, or fail.",
            .cause = "Appending to an archive, or names that differ only in case.",
            .cure = "Give each a name of its own, and write the file again.",
        },
    [RULE_LINK_CYCLE] =
        {
            .name = "link-cycle",
            .severity = SEVERITY_ERROR,
            .summary = "A link leads back to a folder that holds it.",
            .harm = "Loaders that follow links read the same images dozens of times.",
            .cause = "`ln -s` run twice.",
            .cure = "Remove the link. shardvet reads each folder once.",
            .is_cured_by_writing = true,
        },
    [RULE_GAP] =
        {
            .name = "gap",
            .severity = SEVERITY_ERROR,
            .summary = "Some bytes in the middle of a file are not records, and the records after "
                       "them are misaligned.",
            .harm = "Other tools read garbage from there to the end of the file.",
            .cause =
                "A generator that was killed in mid-record, and then appended to the same file.",
            .cure = "`shardvet clean` drops the gap and keeps what follows. It also drops the "
                    "record or game on each side, which may be altered and still look legal.",
        },
    [RULE_GROWING] =
        {
            .name = "growing",
            .severity = SEVERITY_WARNING,
            .summary = "A file grew while it was being read.",
            .harm = "Its last record may be incomplete, and its new ones were not checked.",
            .cause = "A generator is still writing it.",
            .cure =
                "Run again when it is finished. With --skip-existing it is left for the next run.",
        },
    [RULE_UNREAD_DATA] =
        {
            .name = "unread-data",
            .severity = SEVERITY_ERROR,
            .summary = "Files of the dataset were not read. It is only a warning for files of an "
                       "unknown kind that are smaller than the data.",
            .harm = "They may hold any fault, and a pass would hide it. A cleaned or converted "
                    "dataset would lack them.",
            .cause = "They are labels or annotations that match no layout, or are in a format that "
                     "shardvet cannot decode, such as DICOM or AVIF.",
            .cure = "Save them in a format that `shardvet formats` lists. If they are meant to be "
                    "left out, say so with --exclude GLOB.",
        },
    [RULE_NEVER_WRITTEN] =
        {
            .name = "never-written",
            .severity = SEVERITY_ERROR,
            .summary = "Chunks of an HDF5 dataset were never written. It is only a warning unless "
                       "they are the last records.",
            .harm =
                "They read as zeros with no warning, so the network trains on blanks of class 0.",
            .cause = "A dataset that was created at its full size, and whose writer stopped early.",
            .cure = "`shardvet clean` cuts off the unwritten records at the end. If a dataset is "
                    "sparse on purpose, pass --ignore never-written.",
        },
    [RULE_HARD_TO_LOAD] =
        {
            .name = "hard-to-load",
            .severity = SEVERITY_WARNING,
            .summary =
                "A sound file is stored in a way that makes its usual loader fail, run slowly or "
                "lose its features.",
            .harm = "`datasets` raises on a shard of no rows, and gives plain records for images "
                    "whose features were lost. pyarrow raises on over 2 GiB in a nested column. "
                    "h5py inflates hundreds of chunks for one record.",
            .cause =
                "A filter that left nothing, a rewrite with pandas, Polars or DuckDB, huge row "
                "groups, or h5py's automatic chunks.",
            .cure = "`shardvet convert --to parquet` writes small row groups with their features. "
                    "In h5py, pass chunks=(1, ...).",
        },
    [RULE_DRIFT] =
        {
            .name = "drift",
            .severity = SEVERITY_ERROR,
            .summary =
                "The data differs from the --baseline by more than chance and --drift allow.",
            .harm = "Every record is valid, and the model still learns something else.",
            .cause = "A change in the generator or in preprocessing, such as a flipped sign, a "
                     "lost class or a new scale.",
            .cure =
                "Find what changed. If the change was intended, use this run's --json report as "
                "the new baseline. If the measure varies naturally, allow more with --drift.",
        },
};
