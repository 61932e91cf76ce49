/* libFuzzer's entry points. It leaves arguments that start with two dashes to us:
 *   fuzz --target=NAME [--cpu-seconds=N] [libFuzzer's options] CORPUS
 *   fuzz --sort-seeds OUT PATH...    copies each small file to OUT/<its targets>/ */
#include "harness.h"

#include "perfdeck/import/import.h"

#include <signal.h>
#include <stdlib.h>
#include <time.h>

#define TARGET_OPTION "--target="
#define CPU_OPTION "--cpu-seconds="
#define LARGEST_SEED_BYTES (128 * 1024)
#define MOST_BYTES_A_PATH (50 * 1000 * 1000)

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);

static const char *target;
static int64_t cpu_seconds = INT64_MAX;

static void save_seed(const char *out, const char *for_target, text bytes)
{
    g_autofree char *folder = g_build_filename(out, for_target, NULL);
    g_autofree char *name =
        g_compute_checksum_for_data(G_CHECKSUM_SHA1, (const guchar *)bytes.data, bytes.size);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_mkdir_with_parents(folder, 0777);
    g_file_set_contents_full(path, bytes.data, (gssize)bytes.size, G_FILE_SET_CONTENTS_NONE, 0666,
                             NULL);
}

static bool copy_seed(input_file *in, void *out, G_GNUC_UNUSED GError **err)
{
    const importer *format = importer_for(input_head(in), "input");
    const char *plain = format ? input_seekable_path(in, NULL) : NULL;
    g_autofree char *bytes = NULL;
    size_t size = 0;
    if (!plain || !g_file_get_contents(plain, &bytes, &size, NULL) || size > LARGEST_SEED_BYTES)
        return true;
    save_seed(out, format->name, (text){bytes, size});
    if (format->kind)
        save_seed(out, format->kind, (text){bytes, size});
    return true;
}

/* Many of the files are damaged on purpose, so one that cannot be read is passed over. */
static void sort_seeds(char *out, char **paths)
{
    g_autoptr(settings) s = settings_new(NULL, NULL);
    s->limits[LIMIT_DECOMPRESSED_BYTES] = MOST_BYTES_A_PATH;
    for (char **path = paths; *path; path++) {
        g_autoptr(GError) error = NULL;
        int64_t produced = 0;
        input_walk(&(input_source){*path}, s, &produced, copy_seed, out, &error);
    }
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    char **arguments = *argv;
    if (*argc > 3 && g_str_equal(arguments[1], "--sort-seeds")) {
        sort_seeds(arguments[2], arguments + 3);
        exit(EXIT_SUCCESS);
    }
    if (*argc < 2 || !g_str_has_prefix(arguments[1], TARGET_OPTION)) {
        fputs("error: the first argument is --target=NAME; see scripts/fuzz\n", stderr);
        exit(EXIT_FAILURE);
    }
    target = arguments[1] + strlen(TARGET_OPTION);
    if (*argc > 2 && g_str_has_prefix(arguments[2], CPU_OPTION))
        text_to_int(text_of(arguments[2] + strlen(CPU_OPTION)), &cpu_seconds);
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_one(target, (text){(const char *)data, size});
    /* libFuzzer's own limit is wall time, which a busy machine eats. This signal ends it cleanly.
     */
    if (clock() / CLOCKS_PER_SEC >= cpu_seconds)
        raise(SIGUSR1);
    return 0;
}

/* Changing bytes rarely turns a number into one at the edge of its type, so every third mutation
 * does that directly. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    static const char *const extremes[] = {
        "0",
        "-1",
        "2147483647",
        "4294967295",
        "4611686018427387",
        "9223372036854775807",
        "-9223372036854775808",
        "1e308",
        "1e-320",
        "NaN",
        "null",
        "\"\"",
        "[]",
    };
    const char *extreme = extremes[rand_r(&seed) % G_N_ELEMENTS(extremes)];
    size_t start = size > 0 && rand_r(&seed) % 3 == 0 ? rand_r(&seed) % size : size;
    while (start < size &&
           !(g_ascii_isdigit(data[start]) && start > 0 && !g_ascii_isalnum(data[start - 1])))
        start++;
    size_t end = start;
    while (end < size && (g_ascii_isdigit(data[end]) || data[end] == '.'))
        end++;
    size_t length = strlen(extreme);
    if (start == size || size - (end - start) + length > most)
        return LLVMFuzzerMutate(data, size, most);
    memmove(data + start + length, data + end, size - end);
    memcpy(data + start, extreme, length); /* NOLINT(bugprone-not-null-terminated-result) */
    return size - (end - start) + length;
}
