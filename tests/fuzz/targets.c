#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tests/fuzz/fuzz.h"

/* tests/fuzz/seeds.py has the same order. */
static const struct variant variants[] = {
    {"shogi-packed", try_data, "a.hcpe", "hcpe", NULL},
    {"shogi-packed", try_data, "a.psv", "psv", NULL},
    {"shogi-packed", try_data, "a.hcp", "hcp", NULL},
    {"hcpe3", try_data, "a.hcpe3", "hcpe3", NULL},
    {"pack", try_data, "a.pack", "pack", NULL},
    {"csa", try_data, "a.csa", "csa", NULL},
    {"kif", try_data, "a.kif", "kif", NULL},
    {"sfen", try_data, "a.usi", "usi", NULL},
    {"sfen", try_data, "a.plain", "plain", NULL},
    {"chess-packed", try_data, "a.bin", "chess-bin", NULL},
    {"chess-packed", try_data, "a.bf", "bullet", NULL},
    {"chess-packed", try_data, "a.bin", "marlinformat", NULL},
    {"pgn", try_data, "a.pgn", "pgn", NULL},
    {"viriformat", try_data, "a.vf", "viriformat", NULL},
    {"binpack", try_data, "a.binpack", "binpack", NULL},
    {"chess-text", try_data, "a.plain", "chess-plain", NULL},
    {"chess-text", try_data, "a.bullet.txt", "bullet-text", NULL},
    {"chess-text", try_data, "a.epd", "epd", NULL},
    {"struct", try_data, "a.dat", "struct", NULL},
    {"lc0", try_data, "training.1", "lc0", NULL},
    {"leelazero", try_data, "train.0", "leelazero", NULL},
    {"columns", try_data, "a.npy", "npy", NULL},
    {"columns", try_data, "a.safetensors", "safetensors", NULL},
    {"columns", try_data, "a-idx3-ubyte", "idx", NULL},
    {"columns", try_data, "a.bin", "cifar10", NULL},
    {"npz", try_data, "a.npz", NULL, seal_zip},
    {"csv", try_data, "a.csv", "csv", NULL},
    {"tfrecord", try_data, "a.tfrecord", "tfrecord", seal_tfrecord},
    {"webdataset", try_data, "a.tar", "webdataset", seal_tar},
    {"arrow", try_data, "a.parquet", "parquet", NULL},
    {"arrow", try_data, "a.arrow", "arrow", NULL},
    {"hdf5", try_data, "a.h5", "hdf5", NULL},
    {"jsonl", try_data, "a.jsonl", "jsonl", NULL},
    {"images", try_data, "cats/a.png", NULL, seal_png},
    {"coco", try_annotations, "a.json", NULL, NULL},
    {"yolo", try_annotations, "labels/train/a.txt", NULL, NULL},
    {"yolo", try_annotations, "data.yaml", NULL, NULL},
    {"yolo", try_annotations, "train.txt", NULL, NULL},
    {"voc", try_annotations, "Annotations/a.xml", NULL, NULL},
    {"voc", try_annotations, "ImageSets/Main/train.txt", NULL, NULL},
    {"containers", try_data, "a.tar", NULL, seal_tar},
    {"containers", try_data, "a.zip", NULL, seal_zip},
    {"containers", try_data, "a.hcpe", NULL, NULL},
    {"manifest", try_manifest, "games", NULL, NULL},
    {"manifest", try_manifest, "arrays/train", NULL, NULL},
    {"manifest", try_manifest, "chess", NULL, NULL},
    {"manifest", try_manifest, "lc0", NULL, NULL},
    {"manifest", try_manifest, "katago", NULL, NULL},
    {"manifest", try_manifest, "leelazero", NULL, NULL},
    {"reports", try_baseline, "games", NULL, NULL},
    {"reports", try_baseline, "arrays", NULL, NULL},
    {"reports", try_part, NULL, NULL, seal_part},
    {"config", try_config, NULL, NULL, NULL},
    {"doctor", try_answers, NULL, NULL, NULL},
    {"resume", try_resume, "games", NULL, NULL},
    {"resume", try_resume, "arrays/train", NULL, NULL},
    {"resume", try_resume, "lc0", NULL, NULL},
};

static const struct variant *chosen;
static size_t chosen_count;
static char folder[64];

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind;
    return place->level > 0 ? remove(path) : 0;
}

void clear_folder(void)
{
    if (nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS) != 0)
        abort();
}

static void remove_folder(void)
{
    clear_folder();
    rmdir(folder);
}

bool fuzz_choose(const char *target)
{
    for (size_t i = 0; i < COUNT_OF(variants); i++) {
        if (strcmp(variants[i].target, target) == 0 && chosen_count++ == 0)
            chosen = &variants[i];
    }
    /* A runaway write is a fault, and must not fill the machine's memory. */
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){2 * GIB, 2 * GIB});
    /* Syncing is free there. */
    snprintf(folder, sizeof folder, "%s/shardvet-fuzz-XXXXXX",
             access("/dev/shm", W_OK) == 0 ? "/dev/shm" : "/tmp");
    return chosen && mkdtemp(folder) && atexit(remove_folder) == 0 && chdir(folder) == 0;
}

void fuzz_one(const uint8_t *data, size_t size)
{
    if (size == 0)
        return;
    struct trial trial = {&chosen[(data[0] & 15) % chosen_count], .mode = data[0] >> 4};
    buffer_append(&trial.bytes, data + 1, size - 1);
    if (trial.variant->seal && trial.mode < 14 && size > 1)
        trial.variant->seal(&trial.bytes);
    trial.variant->run(&trial);
    buffer_free(&trial.bytes);
    clear_folder();
}
