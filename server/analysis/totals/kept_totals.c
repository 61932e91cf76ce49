/* Reduces a report to the kernel totals that the catalogue keeps for rankings and history:
 * [{stage, gpu, whole_ns, kernels: [{name, short_name, family, category, launches, total_ns,
 * shape}]}]. It runs in every upload, so it is one pass over the activities. */
#include "totals_tables.h"

#include "perfdeck/base/sorting.h"
#include "perfdeck/model/kernel_names.h"
#include "perfdeck/model/symbol_names.h"

#include <xxhash.h>

/* The rest of a stage still counts in whole_ns, so shares stay right. */
#define MOST_KERNELS_A_STAGE 1000

/* The least and greatest hash of a kernel's launch shapes stand for the set of them, whatever their
 * order and number. */
typedef struct kernel_sum {
    uint64_t total_ns;
    uint32_t launches;
    uint16_t least_shape_inverted, greatest_shape;
} kernel_sum;

static json_t *kernel_entry(const char *name, const char *short_name, const char *category)
{
    g_autofree char *demangled = symbol_demangled(name);
    g_autoptr(GString) family = g_string_new(NULL);
    kernel_qualified_name(text_of(demangled), family);
    return json_pack("{so so so so}", "name", json_text(name), "short_name", json_text(short_name),
                     "family", json_text(family->len ? family->str : name), "category",
                     json_text(category));
}

static void set_figures(json_t *entry, int64_t launches, int64_t total_ns, int64_t shape)
{
    json_object_set_new(entry, "launches", json_integer(launches));
    json_object_set_new(entry, "total_ns", json_integer(total_ns));
    json_object_set_new(entry, "shape", json_integer(shape));
}

static void add_stage(json_t *kept, stage which, const char *gpu, double whole_ns, json_t *kernels)
{
    if (json_array_size(kernels) > 0)
        json_array_append_new(kept, json_pack("{ss so so sO}", "stage", stage_names[which], "gpu",
                                              json_text(gpu), "whole_ns",
                                              json_real_or_null(whole_ns), "kernels", kernels));
}

/* 0 for a launch whose shape was not recorded. */
static uint16_t *shape_hashes(const trace *t)
{
    uint16_t *hashes = g_new0(uint16_t, t->launches.count);
    for (uint32_t i = 0; i < t->launches.count; i++) {
        const trace_launch *launch = &t->launches.at[i];
        uint64_t block = XXH3_64bits(launch->block, sizeof launch->block);
        if (launch->grid[0] > 0)
            hashes[i] =
                (uint16_t)(XXH3_64bits_withSeed(launch->grid, sizeof launch->grid, block) | 1);
    }
    return hashes;
}

/* By stage, then kernel. */
static kernel_sum *sum_activities(const trace *t)
{
    g_autofree uint16_t *shapes = shape_hashes(t);
    kernel_sum *sums = g_new0(kernel_sum, (size_t)t->kernels.count * STAGE_COUNT);
    const activity_columns a = t->activities;
    size_t kernel_count = t->kernels.count;
    for (uint32_t i = 0; i < a.count; i++) {
        kernel_sum *sum = &sums[a.stage[i] * kernel_count + a.kernel[i]];
        uint16_t shape = shapes[a.launch[i]];
        sum->total_ns += (uint64_t)a.dur_ns[i];
        sum->launches++;
        sum->greatest_shape = MAX(sum->greatest_shape, shape);
        sum->least_shape_inverted = MAX(sum->least_shape_inverted, (uint16_t)-shape);
    }
    return sums;
}

static const char *gpu_of(const trace *t)
{
    for (uint32_t i = 0; i < t->devices.count; i++)
        if (t->devices.at[i].name)
            return trace_string(t, t->devices.at[i].name);
    return NULL;
}

static void keep_trace_stage(const trace *t, const kernel_sum *sums, stage which, json_t *kept)
{
    g_autofree uint32_t *order = g_new(uint32_t, t->kernels.count);
    g_autofree int64_t *keys = g_new(int64_t, t->kernels.count);
    uint32_t count = 0;
    double whole_ns = 0;
    for (uint32_t k = 0; k < t->kernels.count; k++) {
        if (sums[k].launches == 0 || t->kernels.at[k].kind != ACTIVITY_KERNEL)
            continue;
        keys[k] = -(int64_t)MIN(sums[k].total_ns, INT64_MAX);
        order[count++] = k;
        whole_ns += (double)sums[k].total_ns;
    }
    sort_indexes_by_key(order, count, keys);
    g_autoptr(json_t) kernels = json_array();
    for (uint32_t i = 0; i < MIN(count, MOST_KERNELS_A_STAGE); i++) {
        const trace_kernel *kernel = &t->kernels.at[order[i]];
        const kernel_sum *sum = &sums[order[i]];
        json_t *entry =
            kernel_entry(trace_string(t, kernel->name), trace_string(t, kernel->short_name),
                         trace_string(t, kernel->category));
        set_figures(entry, sum->launches, -keys[order[i]],
                    (int64_t)sum->greatest_shape << 16 | sum->least_shape_inverted);
        json_array_append_new(kernels, entry);
    }
    add_stage(kept, which, gpu_of(t), whole_ns, kernels);
}

static void keep_imported_stage(const report *r, stage which, json_t *kept)
{
    g_autoptr(params) p = params_new();
    params_add(p, "stage", stage_names[which]);
    g_autoptr(table) t = totals_kernels_analysis.table(r, p, NULL);
    g_autoptr(json_t) kernels = json_array();
    double whole_ns = totals_scope_ns(report_totals(r), p);
    for (size_t i = 0; i < table_row_count(t); i++) {
        cell launches = table_get(t, i, "launches"), total_ns = table_get(t, i, "total_ns");
        if (!table_get(t, i, "is_kernel").integer) {
            whole_ns -= cell_number(total_ns);
        } else if (json_array_size(kernels) < MOST_KERNELS_A_STAGE && cell_number(launches) > 0) {
            json_t *entry = kernel_entry(cell_string(table_get(t, i, "name")),
                                         cell_string(table_get(t, i, "short_name")),
                                         cell_string(table_get(t, i, "category")));
            set_figures(entry, launches.integer, total_ns.integer, 0);
            json_array_append_new(kernels, entry);
        }
    }
    add_stage(kept, which, NULL, whole_ns, kernels);
}

void keep_kernel_totals(const report *r, overview *out)
{
    const trace *t = report_trace(r);
    if (t ? t->activities.count == 0 : !report_totals(r))
        return;
    json_t *kept = json_array();
    g_autofree kernel_sum *sums = t ? sum_activities(t) : NULL;
    for (stage which = 0; which < STAGE_COUNT; which++) {
        if (t)
            keep_trace_stage(t, sums + (size_t)which * t->kernels.count, which, kept);
        else
            keep_imported_stage(r, which, kept);
    }
    json_object_set_new(out->kept, "kernel_totals", kept);
}
