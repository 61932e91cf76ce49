/* What each distinct name of a kernel, copy or fill says. */
#include "passes.h"

#include "perfdeck/model/grouping.h"
#include "perfdeck/model/kernel_names.h"
#include "perfdeck/model/trace_builder.h"

/* Importers spell a copy as PyTorch does: "Memcpy HtoD (Pageable -> Device)". */
static void classify_transfer(trace_kernel *kernel, const char *name)
{
    static const char *const memory_words[] = {[HOST_MEMORY_PAGEABLE] = "Pageable",
                                               [HOST_MEMORY_PINNED] = "Pinned",
                                               [HOST_MEMORY_MANAGED] = "Managed"};
    if (kernel->kind == ACTIVITY_COPY)
        kernel->direction = copy_direction_in(text_of(name));
    for (int i = G_N_ELEMENTS(memory_words) - 1; i > HOST_MEMORY_NONE; i--)
        kernel->host_memory = strstr(name, memory_words[i]) ? i : kernel->host_memory;
}

/* Most forms of a name are the same as another, which spares a search among all strings. */
static string_id add_form(trace *t, const char *form, string_id likely)
{
    return text_is(trace_text(t, likely), form) ? likely : trace_add_string(t, text_of(form));
}

static void classify(trace *t, kernel_namer *namer, trace_kernel *kernel, string_id op,
                     GString *short_name)
{
    static const char *const plain_names[] = {
        [ACTIVITY_COPY] = "Memcpy", [ACTIVITY_FILL] = "Memset", [ACTIVITY_GRAPH] = "Graph"};
    bool moves_memory = kernel->kind == ACTIVITY_COPY || kernel->kind == ACTIVITY_FILL;
    if (moves_memory)
        classify_transfer(kernel, trace_string(t, kernel->name));
    const char *category =
        moves_memory ? "memory"
                     : kernel_category_in(namer, trace_text(t, kernel->name), trace_text(t, op));
    kernel->category = trace_add_string(t, text_of(category));
    kernel->work = moves_memory                             ? WORK_MEMORY
                   : g_str_equal(category, "communication") ? WORK_COMMUNICATION
                                                            : WORK_COMPUTE;
    if (kernel->kind == ACTIVITY_KERNEL)
        kernel->unclassified =
            !kernel_short_name(namer, trace_text(t, kernel->full_name), short_name);
    else
        g_string_append(short_name, plain_names[kernel->kind]);
    kernel->short_name = add_form(t, short_name->str, kernel->name);
}

/* By kernel: the operator that launches most of its time, or 0. */
static string_id *find_operators(const trace *t)
{
    const activity_columns *a = &t->activities;
    g_autoptr(grouping) launchers = grouping_new(0, SUM_VALUES);
    for (uint32_t i = 0; i < a->count; i++) {
        if (a->op[i] != NONE)
            grouping_add(launchers, GROUP_KEY(a->kernel[i], t->spans[SPAN_OPERATOR].name[a->op[i]]),
                         a->dur_ns[i], t, i);
    }
    string_id *ops = g_new0(string_id, t->kernels.count);
    for (uint32_t rank = grouping_count(launchers); rank-- > 0;) {
        group_key key = grouping_ranked(launchers, rank)->key;
        ops[key.part[0]] = key.part[1];
    }
    return ops;
}

/* A copy's or fill's name is short, and says its direction. */
static void label_kernels(trace *t)
{
    g_autofree kernel_spellings *names = g_new(kernel_spellings, t->kernels.count);
    for (uint32_t i = 0; i < t->kernels.count; i++) {
        const trace_kernel *kernel = &t->kernels.at[i];
        names[i] = (kernel_spellings){
            trace_string(t, kernel->name),
            trace_string(t, kernel->kind == ACTIVITY_KERNEL ? kernel->short_name : kernel->name)};
    }
    g_auto(GStrv) labels = kernel_labels_new(names, t->kernels.count);
    for (uint32_t i = 0; i < t->kernels.count; i++)
        t->kernels.at[i].label = add_form(t, labels[i], t->kernels.at[i].short_name);
}

void classify_kernels(trace *t, const settings *s)
{
    if (!t->kernels.count)
        return;
    g_autoptr(kernel_namer) namer = kernel_namer_new(s->rules);
    g_autofree string_id *ops = find_operators(t);
    g_autoptr(GString) scratch = g_string_new(NULL);
    for (uint32_t i = 0; i < t->kernels.count; i++)
        classify(t, namer, &t->kernels.at[i], ops[i], g_string_truncate(scratch, 0));
    label_kernels(t);
}
