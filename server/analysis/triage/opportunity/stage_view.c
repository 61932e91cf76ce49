/* Narrows a scope to each of its stages. */
#include "stage_view.h"

int64_t *kernel_times_new(const trace_scope *scope)
{
    const activity_columns *activities = &scope->trace->activities;
    int64_t *kernel_ns = g_new0(int64_t, scope->trace->kernels.count);
    for (uint32_t i = 0; i < scope->count; i++) {
        uint32_t a = scope->activities[i];
        kernel_ns[activities->kernel[a]] += activities->dur_ns[a];
    }
    return kernel_ns;
}

void visit_stages(const report *r, const trace_scope *scope, const params *p, stage_visitor *visit,
                  void *data)
{
    uint32_t counts[STAGE_COUNT] = {0};
    for (uint32_t i = 0; i < scope->count; i++)
        counts[scope->trace->activities.stage[scope->activities[i]]]++;
    for (stage s = 0; s < STAGE_COUNT; s++) {
        if (counts[s] == 0)
            continue;
        g_autoptr(params) narrower = params_copy(p);
        params_set(narrower, "stage", stage_names[s]);
        g_autoptr(trace_scope) part =
            counts[s] == scope->count ? NULL : trace_scope_new(scope->trace, narrower, NULL);
        const trace_scope *chosen = part ? part : scope;
        g_autoptr(site_index) sites = site_index_new(r, chosen);
        g_autofree int64_t *kernel_ns = kernel_times_new(chosen);
        visit(&(stage_view){r, s, chosen, sites, kernel_ns}, data);
    }
}
