#include "perfdeck/model/source_location.h"

#define PLUMBING_PENALTY 80

/* A path is cut at the first of these that it holds. */
static const struct {
    const char *marker, *spelling;
} packages[] = {
    {"python/sglang/", "python/sglang/"},
    {"sgl_kernel/", "sgl_kernel/"},
    {"vllm/", "vllm/"},
    {"python/tokenspeed/", "python/tokenspeed/"},
    {"tokenspeed/", "tokenspeed/"},
    {"tensorrt_llm/", "tensorrt_llm/"},
    {"tensorrt-llm/", "tensorrt_llm/"},
    {"sglang/", "python/sglang/"},
};

static const struct {
    const char *prefix;
    int score;
} framework_scores[] = {
    {"python/sglang/", 300}, {"vllm/", 285},         {"python/tokenspeed/", 283},
    {"tokenspeed/", 283},    {"tensorrt_llm/", 280}, {"sgl_kernel/", 260},
};

static const char *const runtime_frames[] = {
    "threading.py(",
    "multiprocessing/",
    "contextlib.py(",
    "torch/utils/_contextlib.py(",
    "runpy.py(",
    "asyncio/",
    "selectors.py(",
    "queue.py(",
    "socket.py(",
    "tqdm/_monitor.py(",
    "<string>(",
    "<built-in method ",
    NULL,
};

static const char *const dispatchers[] = {
    "triton/runtime/", "triton/backends/", "torch/_ops.py", "torch/nn/modules/module.py", NULL,
};

static const char *const home_folders[] = {"/data/", "/Users/", NULL};

static const char *const plumbing[] = {
    "__torch_function__",
    "__torch_dispatch__",
    "__call__",
    "_call_impl",
    "model_executor/parameter.py:",
    "model_executor/cuda_graph_runner.py:",
    "compilation/cuda_graph.py:",
    "pyexecutor/cuda_graph_runner.py:",
    "pyexecutor/py_executor.py:",
    "_torch/utils.py:",
    "torch/fx/graph_module.py:",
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
    g_string_append(out, copy + strspn(copy, "/"));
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

static bool starts_with_any(text string, const char *const *prefixes)
{
    while (*prefixes && !text_starts_with(string, *prefixes))
        prefixes++;
    return *prefixes != NULL;
}

static int framework_score(text location)
{
    for (size_t i = 0; i < G_N_ELEMENTS(framework_scores); i++) {
        if (text_starts_with(location, framework_scores[i].prefix))
            return framework_scores[i].score;
    }
    return 0;
}

bool source_is_framework(text location)
{
    return framework_score(location) > 0;
}

bool source_is_plumbing(text location)
{
    for (size_t i = 0; i < G_N_ELEMENTS(plumbing); i++) {
        if (text_contains(location, plumbing[i]))
            return true;
    }
    return false;
}

static int less_for_plumbing(int score, text location)
{
    return score - (source_is_plumbing(location) ? PLUMBING_PENALTY : 0);
}

/* The scores only rank kinds of code against each other: model code, then a user's own, then
 * libraries, then what merely forwards a call. */
int source_frame_score(text frame_name, text location)
{
    if (starts_with_any(frame_name, runtime_frames))
        return -20;
    if (source_is_framework(location))
        return less_for_plumbing(framework_score(location), location);
    if (text_starts_with(location, "triton_kernels/"))
        return less_for_plumbing(220, location);
    if (starts_with_any(location, dispatchers))
        return 0;
    if (starts_with_any(frame_name, home_folders))
        return 100;
    if (text_starts_with(location, "torch/") ||
        (text_contains(frame_name, "site-packages") && text_contains(frame_name, ".py(")))
        return 45;
    return text_contains(location, ".py:") ? 35 : 0;
}

int source_display_score(text location)
{
    if (!location.size)
        return -100;
    if (source_is_framework(location))
        return less_for_plumbing(framework_score(location), location);
    if (text_starts_with(location, "python/"))
        return less_for_plumbing(180, location);
    if (text_starts_with(location, "torch/") || text_contains(location, "/torch/"))
        return 20;
    return text_contains(location, ".py:") ? less_for_plumbing(120, location) : 0;
}
