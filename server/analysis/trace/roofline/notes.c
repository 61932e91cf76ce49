/* What the figures leave out or assume, and how to record more. */
#include "roofline.h"

/* A cause below this percentage of the time is not worth a sentence. */
#define NOTABLE_SHARE 1.0
#define MOST_CAUSES 3

static const struct {
    const char *reason, *remedy;
} missing_texts[MISSING_COUNT] = {
    [MISSING_CALL] = {"its launch was not recorded"},
    [MISSING_CAPTURE] = {"it is replayed from a graph, which has no operators",
                         "Add the trace of the graph's capture, or an eager trace of the same "
                         "batch, as the mapping."},
    [MISSING_OPERATOR] = {"no operator of its own was recorded",
                          "Record with a recent PyTorch profiler, and register custom kernels with "
                          "`torch.library`."},
    [MISSING_SHAPES] = {"no shapes were recorded", "Record with `record_shapes=True`."},
    [MISSING_MAPPED_SHAPES] =
        {"its mapping has no shapes, or is of another batch",
         "Record the mapping with `record_shapes=True`, at the same batch size."},
    [MISSING_ROW] = {"its operator has no formula", "Add a row for the operator with `--rules`."},
    [MISSING_ARGUMENT] = {"the trace lacks an argument that its formula needs",
                          "PyTorch records scalar arguments and short lists of tensors from "
                          "version 2.1 on."},
    [MISSING_VALUES] = {"its work depends on indices or lengths inside tensors, which no trace "
                        "records"},
    [MISSING_LENGTHS] =
        {"the lengths of its sequences were not recorded",
         "Record with vLLM's `detailed_trace_annotation` or SGLang's `detailed_annotations`."},
    [MISSING_WINDOW] = {"it is too quick to attend to every key, and the trace does not record "
                        "sliding windows"},
    [MISSING_EXPERTS] = {"the experts' weights do not show in the trace"},
    [MISSING_ROUTING] = {"the trace does not record which experts were chosen"},
    [MISSING_SHARE] = {"the operators inside it count its work"},
};

static const char *const excess_texts[] = {
    [EXCESS_CACHE] = "Faster than memory: its data fits the cache.",
    [EXCESS_SHARED_INPUTS] = "Faster than memory: it must be reading the same data twice.",
    [EXCESS_FAST_CONVOLUTION] = "Winograd and FFT convolutions need fewer FLOPs than are counted.",
    [EXCESS_UNEXPLAINED] = ("Faster than the limit: the trace lacks some of its kernels, the GPU "
                            "runs above its rated clock, or the formula or the peaks are wrong."),
};

static const char *missing_reason(missing_fact missing)
{
    return missing_texts[missing].reason;
}

const char *missing_remedy(missing_fact missing)
{
    return missing_texts[missing].remedy;
}

char *group_note(const work_group *one)
{
    const work_part *part = one->main;
    if (part->missing)
        return g_strdup_printf("Unmodelled: %s.", missing_reason(part->missing));
    if (one->sums.floor_ns > one->sums.rated_ns)
        return g_strdup(excess_texts[one->excess]);
    if (part->assumed == MISSING_WINDOW)
        return g_strdup("Assumes that these layers have no sliding window.");
    if (part->assumed == MISSING_ROUTING)
        return g_strdup("Assumes that tokens choose experts evenly; skewed routing reads less.");
    return g_strdup(part->over_host_link ? "Judged against the link to the host." : NULL);
}

static void add_causes(GString *note, const roofline *x)
{
    g_autoptr(grouping) causes = grouping_new(0, SUM_VALUES);
    for (guint i = 0; i < x->parts->len; i++) {
        const work_part *part = part_at(x, i);
        if (part->missing)
            grouping_add(causes, GROUP_KEY(part->missing), (int64_t)part->sums.total_ns, NULL, i);
    }
    for (uint32_t i = 0; i < MIN(grouping_count(causes), MOST_CAUSES); i++) {
        const group *cause = grouping_ranked(causes, i);
        const char *remedy = missing_remedy(cause->key.part[0]);
        double share = percent_of((double)cause->total, x->all.total_ns);
        if (share >= NOTABLE_SHARE)
            g_string_append_printf(note, " %.0f%% is not, because %s.%s%s", share,
                                   missing_reason(cause->key.part[0]), remedy ? " " : "",
                                   remedy ?: "");
    }
}

char *coverage_note(const roofline *x)
{
    GString *note = g_string_new(NULL);
    g_string_printf(note, "%.0f%% of GPU time is modelled, communication aside.",
                    floor(fmax(percent_of(x->all.modelled_ns, x->all.total_ns), 0) + 1e-9));
    add_causes(note, x);
    if (x->unknown_gpu)
        g_string_append_printf(
            note,
            " No peaks are known for %s, so there are rates but no efficiencies. "
            "Name the GPU with `--gpu`, or add its row with `--rules`.",
            *x->unknown_gpu ? x->unknown_gpu : "this GPU");
    else if (x->peaks.name)
        g_string_append_printf(note, " The limits are those of the %s.", x->peaks.name);
    return g_string_free(note, false);
}
