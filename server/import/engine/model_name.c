/* Finds a model's name and components in what the user gave, its config, and folder and file names.
 */
#include "engine_import.h"

#include "perfdeck/base/files.h"

enum {
    MAX_NAME_WORDS = 16,
    MAX_COMPONENT_WORDS = 8,
    MIN_LONE_WORD = 3
};

/* Word lists have a space on either side of each word. */
static const char stop_words[] =
    " analysis analyze aot backend backends benchmark benchmarks cache cached case checkpoint"
    " checkpoints ckpt component components data dataset datasets decode decoder default dev"
    " development download downloads encode encoder engine engines example examples export exports"
    " full input inputs json layer layers model models no none onnx only output outputs perf"
    " performance plan plans profile profiles report reports result results run runs sample samples"
    " temp tensorrt test tests tmp torch trt ";
static const char precision_words[] = " fp32 tf32 fp16 bf16 fp8 int8 qat ptq ";
static const char coder_words[] = " encode encoder decode decoder ";
static const char component_words[] = " controlnet decoder denoiser encoder transformer unet vae ";

static bool is_among(const char *word, const char *list)
{
    g_autofree char *padded = g_strconcat(" ", word, " ", NULL);
    return strstr(list, padded) != NULL;
}

static guint count_among(const GPtrArray *words, const char *list)
{
    guint count = 0;
    for (guint i = 0; i < words->len; i++)
        count += is_among(words->pdata[i], list);
    return count;
}

/* The lower-case ASCII words of `value`, less stop words other than those in `spared`. */
static GPtrArray *words_of(const char *value, const char *spared)
{
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *valid = g_utf8_make_valid(value, -1);
    g_autofree char *plain = g_utf8_normalize(valid, -1, G_NORMALIZE_NFKD);
    g_autoptr(GString) word = g_string_new(NULL);
    for (size_t i = 0, size = strlen(plain); i <= size; i++) {
        if (g_ascii_isalnum(plain[i])) {
            g_string_append_c(word, g_ascii_tolower(plain[i]));
        } else if (word->len > 0 && (unsigned char)plain[i] <= G_MAXINT8) {
            if (!is_among(word->str, stop_words) || is_among(word->str, spared))
                g_ptr_array_add(words, g_strdup(word->str));
            g_string_truncate(word, 0);
        }
    }
    return words;
}

static char *join_words(const GPtrArray *words, guint most)
{
    GString *joined = g_string_new(NULL);
    for (guint i = 0; i < MIN(words->len, most); i++)
        g_string_append_printf(joined, "%s%s", i ? "-" : "", (char *)words->pdata[i]);
    return g_string_free(joined, FALSE);
}

static bool is_digits(const char *word)
{
    return *word && word[strspn(word, "0123456789")] == '\0';
}

static bool makes_a_name(const GPtrArray *words)
{
    bool only_versions = true;
    bool has_real_word = false;
    for (guint i = 0; i < words->len; i++) {
        const char *word = words->pdata[i];
        only_versions &= is_digits(word + (word[0] == 'v'));
        has_real_word |= strlen(word) > 1 && !is_digits(word);
    }
    if (only_versions)
        return false;
    const char *first = words->pdata[0];
    return words->len > 1 ? has_real_word
                          : strlen(first) >= MIN_LONE_WORD || g_str_equal(first, "t5");
}

char *clean_model_name(const char *value)
{
    g_auto(GStrv) segments = g_strsplit_set(value, "/\\", -1);
    for (guint i = g_strv_length(segments); i-- > 0;) {
        g_autoptr(GPtrArray) words = words_of(segments[i], "");
        if (makes_a_name(words))
            return join_words(words, MAX_NAME_WORDS);
    }
    return NULL;
}

bool offer_name(name_candidates *candidates, const char *value, const char *sureness,
                const char *evidence)
{
    g_autofree char *name = value ? clean_model_name(value) : NULL;
    if (!name)
        return false;
    if (!candidates->winner) {
        candidates->winner = g_strdup(name);
        candidates->sureness = sureness;
    }
    if (g_str_equal(name, candidates->winner))
        json_array_append_new(candidates->evidence, json_text(evidence));
    return true;
}

static void offer_folder(name_candidates *candidates, const char *folder)
{
    g_autofree char *own = g_ascii_strdown(base_name(folder), -1);
    g_autofree char *parent = g_path_get_dirname(folder);
    const char *name = base_name(is_among(own, coder_words) ? parent : folder);
    g_autofree char *evidence = g_strdup_printf("the folder name %s", name);
    offer_name(candidates, name, "medium", evidence);
}

/* NULL for a file whose name says nothing about the model. */
static char *label_of(const engine_file *file)
{
    bool labelled;
    return file->role <= ROLE_PROFILE ? label_from_name(file->name, file->role, &labelled) : NULL;
}

static void offer_file(name_candidates *candidates, const engine_file *file)
{
    g_autofree char *label = label_of(file);
    if (!label)
        return;
    g_autoptr(GPtrArray) words = words_of(label, "");
    g_autofree char *evidence = g_strdup_printf("the file name %s", base_name(file->name));
    if (count_among(words, precision_words) < words->len)
        offer_name(candidates, label, "medium", evidence);
}

static GPtrArray *without_model_words(const GPtrArray *words, const char *model)
{
    g_autofree char *list = g_strdelimit(g_strconcat(" ", model ? model : "", " ", NULL), "-", ' ');
    GPtrArray *rest = g_ptr_array_new();
    for (guint i = 0; i < words->len; i++)
        if (!is_among(words->pdata[i], list))
            g_ptr_array_add(rest, words->pdata[i]);
    return rest;
}

/* `components` is an object that serves as an ordered set. */
static void add_component(json_t *components, const char *value, const char *model)
{
    g_autoptr(GPtrArray) words = words_of(value, coder_words);
    for (guint i = 0; i < words->len; i++) {
        char *word = words->pdata[i];
        if (is_among(word, " encode decode ")) {
            words->pdata[i] = g_strconcat(word, "r", NULL);
            g_free(word);
        }
    }
    g_autoptr(GPtrArray) rest = without_model_words(words, model);
    const GPtrArray *chosen = count_among(rest, component_words) > 0 ? rest : words;
    g_autofree char *component = join_words(chosen, MAX_COMPONENT_WORDS);
    if (count_among(chosen, component_words) > 0)
        json_object_set_new(components, component, json_null());
}

static json_t *find_components(const char *folder, const GPtrArray *files, const char *model)
{
    g_autoptr(json_t) found = json_object();
    if (folder)
        add_component(found, base_name(folder), model);
    for (guint i = 0; i < files->len; i++) {
        g_autofree char *label = label_of(files->pdata[i]);
        if (label)
            add_component(found, label, model);
    }
    json_t *components = json_array();
    for (void *at = json_object_iter(found); at; at = json_object_iter_next(found, at))
        json_array_append_new(components, json_string(json_object_iter_key(at)));
    return components;
}

json_t *identify_model(const char *given, const char *folder, const GPtrArray *files)
{
    name_candidates candidates = {.sureness = "low", .evidence = json_array()};
    offer_name(&candidates, given, "high", "the name that was given");
    config_name_candidates(files, &candidates);
    if (folder)
        offer_folder(&candidates, folder);
    for (guint i = 0; i < files->len; i++)
        offer_file(&candidates, files->pdata[i]);

    g_autofree char *name = candidates.winner;
    return json_pack("{s:o, s:s, s:o, s:o}", "name", json_text(name), "confidence",
                     candidates.sureness, "evidence", candidates.evidence, "components",
                     find_components(folder, files, name));
}
