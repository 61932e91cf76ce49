/* What names say is worked out once for each distinct name, not for each event. */
#include "builder.h"

#include "perfdeck/model/framework.h"
#include "perfdeck/model/source_location.h"

static string_id intern_and_clear(trace_builder *b, GString *scratch)
{
    string_id id = trace_intern(b, (text){scratch->str, scratch->len});
    g_string_truncate(scratch, 0);
    return id;
}

static uint32_t *kernel_slot(trace_builder *b, string_id name)
{
    if (name >= b->kernel_of_name->len)
        g_array_set_size(b->kernel_of_name, name + 1);
    return &g_array_index(b->kernel_of_name, uint32_t, name);
}

static void classify(trace_builder *b, trace_kernel *kernel, GString *scratch)
{
    static const char *const plain_names[] = {
        [ACTIVITY_COPY] = "Memcpy", [ACTIVITY_FILL] = "Memset", [ACTIVITY_GRAPH] = "Graph"};
    bool moves_memory = kernel->kind == ACTIVITY_COPY || kernel->kind == ACTIVITY_FILL;
    const char *category =
        moves_memory ? "memory" : kernel_category(b->namer, trace_interned(b, kernel->name));
    kernel->category = trace_intern(b, text_of(category));
    kernel->work = moves_memory                             ? WORK_MEMORY
                   : g_str_equal(category, "communication") ? WORK_COMMUNICATION
                                                            : WORK_COMPUTE;
    if (kernel->kind == ACTIVITY_KERNEL)
        kernel->unclassified =
            !kernel_short_name(b->namer, trace_interned(b, kernel->full_name), scratch);
    else
        g_string_append(scratch, plain_names[kernel->kind]);
    kernel->short_name = intern_and_clear(b, scratch);
}

static uint32_t add_kernel_name(trace_builder *b, string_id raw_name, activity_kind kind)
{
    g_autoptr(GString) scratch = g_string_new(NULL);
    kernel_canonical_name(trace_interned(b, raw_name), scratch);
    if (!scratch->len)
        g_string_append(scratch, "(unnamed)");
    string_id name = intern_and_clear(b, scratch);
    if (!*kernel_slot(b, name)) {
        trace_kernel kernel = {.name = name, .full_name = raw_name ? raw_name : name, .kind = kind};
        classify(b, &kernel, scratch);
        g_array_append_val(b->kernels, kernel);
        *kernel_slot(b, name) = b->kernels->len;
    }
    uint32_t slot = *kernel_slot(b, name);
    *kernel_slot(b, raw_name) = slot;
    return slot - 1;
}

uint32_t builder_kernel_for(trace_builder *b, string_id raw_name, activity_kind kind)
{
    uint32_t slot = *kernel_slot(b, raw_name);
    return slot ? slot - 1 : add_kernel_name(b, raw_name, kind);
}

/* Frameworks import each other, so the one with the most frames made the trace. */
static int commonest_framework(const uint64_t *frame_counts)
{
    int best = 0;
    for (int i = 1; i < FRAMEWORK_COUNT; i++)
        best = frame_counts[i] > frame_counts[best] ? i : best;
    return frame_counts[best] ? best : FRAMEWORK_COUNT;
}

int describe_frames(trace_builder *b)
{
    trace *t = b->trace;
    const span_columns *frames = &t->spans[SPAN_FRAME];
    t->frame_names.count = frames->count ? interner_count(b->strings) : 0;
    t->frame_names.at = g_new0(trace_frame_name, t->frame_names.count);
    g_autofree uint32_t *uses = g_new0(uint32_t, t->frame_names.count);
    for (uint32_t frame = 0; frame < frames->count; frame++)
        uses[frames->name[frame]]++;

    uint64_t frame_counts[FRAMEWORK_COUNT + 1] = {0};
    g_autoptr(GString) location = g_string_new(NULL);
    for (string_id id = 0; id < t->frame_names.count; id++) {
        if (!uses[id])
            continue;
        text name = trace_interned(b, id);
        const char *path_end = text_find(name, ".py(");
        frame_counts[framework_named_in(path_end ? text_between(name.data, path_end) : TEXT(""))] +=
            uses[id];
        source_location_from_frame(name, location);
        t->frame_names.at[id].score = source_frame_score(name, text_of(location->str));
        t->frame_names.at[id].location = intern_and_clear(b, location);
    }
    return commonest_framework(frame_counts);
}
