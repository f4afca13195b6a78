#include "formats/io/file_types.h"

#include <stdio.h>

#include "base/files.h"
#include "formats/io/codec.h"

#define SIGNATURE(offset, bytes)                                                                   \
    .signature_offset = (offset), .signature = (bytes), .signature_size = sizeof(bytes) - 1

#define SAVE_AS_ARRAYS "; save its arrays as .npy or .npz"
#define SAVE_AS_TABLE "; save its columns as Parquet, CSV or .npz"
#define SAVE_AS_IMAGE "; save its pixels as PNG, TIFF or .npy"
#define OWN_REPORT "a report of shardvet, and no training data"
#define UNDECODED(name, extensions)                                                                \
    {                                                                                              \
        name, .use = USE_DATA, "an image in the format " name SAVE_AS_IMAGE, extensions            \
    }

static const struct file_type types[] = {
    {"tar", .use = USE_UNKNOWN, "a tar archive; name it .tar, or give it as the only input", NULL,
     SIGNATURE(257, "ustar")},
    {"zip", .use = USE_UNKNOWN, "a zip archive; name it .zip, or give it as the only input", NULL,
     SIGNATURE(0, "PK\3\4")},
    {"7z", .use = USE_DATA, "a 7z archive; unpack it first", ".7z ",
     SIGNATURE(0, "7z\xbc\xaf\x27\x1c")},
    {"RAR", .use = USE_DATA, "a RAR archive; unpack it first", ".rar ",
     SIGNATURE(0, "Rar!\x1a\x07")},
    {"shards", .use = USE_DATA,
     "a shard without its manifest; shards are checked as a whole folder", NULL,
     SIGNATURE(8, "{\"__metadata__\":{\"generator\":\"shardvet\"")},

    {"HDF5", .use = USE_DATA, "an HDF5 file that is not named .h5 or .hdf5; give it by itself",
     ".hdf .he5 .h5ad .nc ", SIGNATURE(0, "\x89HDF\r\n"), .may_be_weights = true},
    {"MATLAB", .use = USE_DATA, "a MATLAB file" SAVE_AS_ARRAYS, ".mat ",
     SIGNATURE(0, "MATLAB 5.0 MAT"), .may_be_weights = true},
    {"ARFF", .use = USE_DATA, "an ARFF table" SAVE_AS_TABLE, ".arff "},
    {"Avro", .use = USE_DATA, "an Avro file" SAVE_AS_TABLE, ".avro "},
    {"LMDB", .use = USE_DATA, "an LMDB database; write its records to files or a WebDataset",
     ".mdb .lmdb ", SIGNATURE(16, "\xde\xc0\xef\xbe")},
    {"RecordIO", .use = USE_DATA, "a RecordIO file; write its records to files or a WebDataset",
     ".rec ", SIGNATURE(0, "\x0a\x23\xd7\xce")},
    {"FFCV", .use = USE_DATA, "an FFCV file; check the data that it was made from", ".beton "},
    {"Zarr", .use = USE_DATA, "part of a Zarr array" SAVE_AS_ARRAYS, ".zarray "},

    {"DICOM", .use = USE_DATA, "a DICOM file" SAVE_AS_IMAGE, ".dcm .dicom .ima ",
     SIGNATURE(128, "DICM")},
    {"NIfTI", .use = USE_DATA, "a NIfTI volume" SAVE_AS_ARRAYS, ".nii ", SIGNATURE(344, "n+1\0")},
    {"NRRD", .use = USE_DATA, "an NRRD volume" SAVE_AS_ARRAYS, ".nrrd ", SIGNATURE(0, "NRRD000")},
    {"MetaImage", .use = USE_DATA, "a MetaImage volume" SAVE_AS_ARRAYS, ".mha .mhd "},
    {"FITS", .use = USE_DATA, "a FITS file" SAVE_AS_ARRAYS, ".fits ", SIGNATURE(0, "SIMPLE  =  ")},
    {"whole-slide images", .use = USE_DATA, "a whole-slide image; save its tiles as PNG or TIFF",
     ".svs .ndpi .mrxs .czi "},
    UNDECODED("AVIF", ".avif "),
    UNDECODED("HEIC", ".heic .heif "),
    UNDECODED("JPEG 2000", ".jp2 .j2k .jpx "),
    UNDECODED("JPEG XL", ".jxl "),
    UNDECODED("OpenEXR", ".exr "),
    UNDECODED("PFM", ".pfm "),
    UNDECODED("QOI", ".qoi "),
    {"raw photos", .use = USE_DATA, "a camera's raw photo" SAVE_AS_IMAGE,
     ".dng .cr2 .cr3 .nef .arw "},

    /* Go engines save their games as SGF beside the training data that they make of them. */
    {"SGF", .use = USE_UNKNOWN, "an SGF file of Go games, which shardvet does not read", ".sgf "},
    {"KI2", .use = USE_DATA, "a KI2 file of a shogi game; save it as KIF or CSA", ".ki2 .ki2u "},

    {"pickles", .use = USE_UNKNOWN, "a Python pickle, which is never loaded",
     ".pkl .pickle .joblib ", .may_be_weights = true, .may_be_labels = true},
    {"PyTorch", .use = USE_UNKNOWN, "a PyTorch file, which is never loaded" SAVE_AS_ARRAYS,
     ".pt .pth ", .may_be_weights = true},
    {"SQLite", .use = USE_UNKNOWN, "an SQLite database" SAVE_AS_TABLE, ".sqlite .sqlite3 ",
     SIGNATURE(0, "SQLite format 3\0"), .may_be_labels = true},
    {"spreadsheets", .use = USE_UNKNOWN, "a spreadsheet; save it as CSV", ".xlsx .xls .ods ",
     .may_be_labels = true},
    {"JSON", .use = USE_UNKNOWN, "a JSON file that is neither COCO nor JSON Lines",
     ".json .geojson ", .may_be_labels = true},
    {"XML", .use = USE_UNKNOWN, "an XML file that is no Pascal VOC annotation", ".xml ",
     .may_be_labels = true},
    {"audio", .use = USE_UNKNOWN, "an audio file" SAVE_AS_ARRAYS,
     ".wav .flac .mp3 .ogg .opus .m4a "},
    {"video", .use = USE_UNKNOWN, "a video; save its frames as images",
     ".mp4 .avi .mov .mkv .webm "},
    {"3D models", .use = USE_UNKNOWN, "a mesh or a point cloud" SAVE_AS_ARRAYS,
     ".ply .pcd .obj .off .stl .las "},
    {"Photoshop", .use = USE_UNKNOWN, "a Photoshop file" SAVE_AS_IMAGE, ".psd "},

    {"reports", .use = USE_COMPANION, OWN_REPORT, NULL,
     SIGNATURE(0, "{\n  \"schema\": 1,\n  \"verdict\"")},
    {"reports", .use = USE_COMPANION, OWN_REPORT, NULL,
     SIGNATURE(39, "<testsuites name=\"shardvet\"")},
    {"weights", .use = USE_COMPANION, "a model's weights, and no training data",
     ".ckpt .onnx .pb .weights .engine .plan .trt .tflite .keras .gguf .nnue .caffemodel .model "
     ".mlmodel .params .pdparams .msgpack .index "},
    {"code", .use = USE_COMPANION, "source code, and no training data",
     ".py .pyc .pyi .ipynb .sh .bat .ps1 .c .h .cc .cpp .hpp .cu .rs .go .java .js .ts .css .m .r "
     ".jl .lua .pl .cmake .so .dll .exe .o .a .patch .prototxt "},
    {"settings", .use = USE_COMPANION, "a file of settings, and no training data",
     ".yaml .yml .toml .ini .cfg .conf .config .lock .dvc "},
    {"logs", .use = USE_COMPANION, "a log or a temporary file, and no training data",
     ".log .out .err .wandb .cache .pid .done .swp .md5 .sha1 .sha256 .torrent .url "},
    {"documents", .use = USE_COMPANION, "a document, and no training data",
     ".md .rst .pdf .html .htm .tex .bib .cff .doc .docx .pptx .rtf .svg .eps .ico .ttf "},
};

const struct file_type *file_type_of_name(const char *path)
{
    const char *name = path_last_part(path);
    const struct codec *codec = codec_of_name(name);
    const char *end = name + strlen(name) - (codec ? strlen(codec->extension) : 0);
    const char *dot = memrchr(name, '.', (size_t)(end - name));
    char extension[16];
    if (!dot || snprintf(extension, sizeof extension, "%.*s ",
                         (int)min_u64((size_t)(end - dot), 16), dot) >= (int)sizeof extension)
        return NULL;
    for (const struct file_type *type = types; type < types + COUNT_OF(types); type++) {
        if (type->extensions && strcasestr(type->extensions, extension))
            return type;
    }
    return NULL;
}

const struct file_type *file_type_of_bytes(const uint8_t *head, size_t size)
{
    for (const struct file_type *type = types; type < types + COUNT_OF(types); type++) {
        if (type->signature && size > type->signature_offset + type->signature_size &&
            memcmp(head + type->signature_offset, type->signature, type->signature_size) == 0)
            return type;
    }
    return NULL;
}
