#include "perfdeck/model/source_location.h"

#include "perfdeck/base/interner.h"
#include "rule_matcher.h"

#define INDUCTOR_NAME_LENGTH 52

/* A path is cut at the first of these that it holds. */
static const struct {
    const char *marker, *spelling;
} packages[] = {
    {"-packages/sglang/", "python/sglang/"},
    {"-packages/", ""},
    {"python/sglang/", "python/sglang/"},
    {"sgl_kernel/", "sgl_kernel/"},
    {"vllm/", "vllm/"},
    {"python/tokenspeed/", "python/tokenspeed/"},
    {"tokenspeed/", "tokenspeed/"},
    {"tensorrt_llm/", "tensorrt_llm/"},
    {"tensorrt-llm/", "tensorrt_llm/"},
    {"sglang/", "python/sglang/"},
};

static void append_package_path(text written, GString *out)
{
    g_autofree char *copy = g_strdelimit(g_strndup(written.data, written.size), "\\", '/');
    for (size_t i = 0; i < G_N_ELEMENTS(packages); i++) {
        const char *found = strstr(copy, packages[i].marker);
        if (found) {
            g_string_append(out, packages[i].spelling);
            g_string_append(out, found + strlen(packages[i].marker));
            return;
        }
    }
    const char *standard = strstr(copy, "/lib/python3"),
               *path = standard ? strchr(standard + strlen("/lib/"), '/') : NULL;
    path = path ? path : copy;
    g_string_append(out, path + strspn(path, "/"));
}

/* The "(" of the first "(<digits>): ", with `*end` at its ")". NULL if there is none. */
static const char *find_line_number(text name, const char **end)
{
    for (text rest = name; (*end = text_find(rest, "): "));) {
        const char *digits = *end;
        while (digits > name.data && g_ascii_isdigit(digits[-1]))
            digits--;
        if (digits < *end && digits > name.data && digits[-1] == '(')
            return digits - 1;
        rest = text_between(*end + 1, name.data + name.size);
    }
    return NULL;
}

void source_location_from_frame(text frame_name, GString *out)
{
    const char *close, *open = find_line_number(frame_name, &close);
    if (!open) {
        g_string_append_len(out, frame_name.data, (gssize)frame_name.size);
        return;
    }
    text line = text_between(open + 1, close);
    text function = text_between(close + strlen("): "), frame_name.data + frame_name.size);
    append_package_path(text_between(frame_name.data, open), out);
    g_string_append_printf(out, ":%.*s %.*s", TEXT_ARG(line), TEXT_ARG(function));
}

struct source_ranker {
    const GPtrArray *rows;
    rule_matcher *matcher;
};

source_ranker *source_ranker_new(const rules *r)
{
    source_ranker ranker = {rules_rows(r, "source"), rule_matcher_new(true)};
    for (uint32_t row = 0; row < ranker.rows->len; row++)
        rule_matcher_add_any(ranker.matcher, row, ((GStrv)ranker.rows->pdata[row])[1]);
    return g_memdup2(&ranker, sizeof ranker);
}

void source_ranker_free(source_ranker *ranker)
{
    rule_matcher_free(ranker->matcher);
    g_free(ranker);
}

/* Inductor names the code that it generates "c" and a long hash, in any folder. */
static bool is_generated(text location, const char *path_end)
{
    const char *name = path_end;
    while (name > location.data && g_ascii_isalnum(name[-1]))
        name--;
    return *name == 'c' && path_end - name == INDUCTOR_NAME_LENGTH;
}

source_rank source_rank_of(source_ranker *ranker, text location)
{
    static const char *const words[] = {"wrapper", "torch", "library"};
    const char *path_end = text_find(location, ".py:");
    if (!path_end || is_generated(location, path_end))
        return SOURCE_WRAPPER;
    uint32_t row = rule_matcher_find(ranker->matcher, location, NONE);
    source_rank rank = row == NONE ? SOURCE_OWN : 0;
    while (rank < SOURCE_OWN &&
           g_ascii_strcasecmp(((GStrv)ranker->rows->pdata[row])[0], words[rank]) != 0)
        rank++;
    return rank;
}
