/* The least time that each call's work could take, and what good kernels attain. */
#include "attainable.h"
#include "calls.h"

#include "perfdeck/model/trace_set.h"

/* Layers of one shape take equally long unless a sliding window spares some of them keys. At least
 * one in ten attends to all. */
#define FULL_LAYER_QUANTILE 0.9
#define WINDOWED_TIME_RATIO 0.7

const char *const bound_names[] = {NULL, "compute", "memory", "latency"};

const char *chosen_gpu(const report *r, const params *p)
{
    return params_get(p, "gpu") ?: json_get_text(report_traces(r)->facts, "gpu");
}

static bool may_be_tf32(const operator_work *work)
{
    return work->flops > 0 && !g_strcmp0(work->dtype, "fp32");
}

bool traits_matter(const call_type *type)
{
    return may_be_tf32(type->work) || (type->work->flops > 0 && g_str_equal(type->family, "conv"));
}

const char *call_dtype(const recording_calls *calls, const timed_call *call)
{
    const operator_work *work = calls->types.at[call->type].work;
    bool is_tf32 = call->traits & TRAIT_TENSOR_CORES && may_be_tf32(work);
    return is_tf32 ? arithmetic_names[ARITHMETIC_TF32] : work->dtype;
}

static double flops_per_ns(const gpu_peaks *peaks, const char *dtype)
{
    for (int i = 0; dtype && i < ARITHMETIC_COUNT; i++) {
        if (g_str_equal(arithmetic_names[i], dtype))
            return peaks->tflop_s[i] * 1000;
    }
    return NAN;
}

static excess explain_excess(const timed_call *call, const call_type *type, const gpu_peaks *peaks)
{
    double dur_ns = (double)call->dur_ns, bytes = work_bytes(type->work);
    if (call->compute_ns > dur_ns)
        return call->traits & TRAIT_FAST_CONVOLUTION ? EXCESS_FAST_CONVOLUTION : EXCESS_UNEXPLAINED;
    if (type->over_host_link)
        return EXCESS_UNEXPLAINED;
    double uncached = bytes - fmax(peaks->cache_mb * 1e6, 0);
    if (uncached <= dur_ns * peaks->memory_gb_s)
        return EXCESS_CACHE;
    return uncached - type->work->spared_bytes <= dur_ns * peaks->memory_gb_s ? EXCESS_SHARED_INPUTS
                                                                              : EXCESS_UNEXPLAINED;
}

static void set_limit(const recording_calls *calls, timed_call *call, const gpu_peaks *peaks)
{
    const call_type *type = &calls->types.at[call->type];
    const operator_work *work = type->work;
    double bytes_per_ns = type->over_host_link ? peaks->host_gb_s : peaks->memory_gb_s;
    double compute_ns =
        work->flops ? work->flops / flops_per_ns(peaks, call_dtype(calls, call)) : 0;
    double memory_ns = work_bytes(work) / bytes_per_ns, launch_ns = peaks->launch_us * NS_PER_US;
    if (isnan(compute_ns + memory_ns))
        return;
    call->compute_ns = (float)compute_ns;
    call->memory_ns = (float)memory_ns;
    if (call_floor_ns(call) > (double)call->dur_ns) {
        /* What beats the limit has not done the work that was assumed. */
        call->missing = work->assumed;
        call->excess = call->missing ? EXCESS_NONE : explain_excess(call, type, peaks);
    }
    if (call->missing)
        return;
    call->bound = call_floor_ns(call) < launch_ns ? BOUND_LATENCY
                  : compute_ns > memory_ns        ? BOUND_COMPUTE
                                                  : BOUND_MEMORY;
    double most_memory_ns = memory_ns + work->further_bytes / bytes_per_ns;
    double good_ns =
        100 * fmax(compute_ns / peaks->good_compute, most_memory_ns / peaks->good_memory);
    call->attainable_ns = (float)fmin(fmax(good_ns, launch_ns), (double)call->own_ns);
}

static bool may_have_window(const recording_calls *calls, const timed_call *call)
{
    return !call->missing && calls->types.at[call->type].work->assumed == MISSING_WINDOW;
}

static int by_type_and_time(const void *left, const void *right)
{
    const timed_call *a = *(timed_call *const *)left, *b = *(timed_call *const *)right;
    if (a->type != b->type)
        return a->type < b->type ? -1 : 1;
    return (a->dur_ns > b->dur_ns) - (a->dur_ns < b->dur_ns);
}

static void leave_out_windowed_layers(recording_calls *calls)
{
    g_autoptr(GPtrArray) unsure = g_ptr_array_new();
    for (uint32_t i = 0; i < calls->calls.count; i++) {
        if (may_have_window(calls, &calls->calls.at[i]))
            g_ptr_array_add(unsure, &calls->calls.at[i]);
    }
    g_ptr_array_sort(unsure, by_type_and_time);
    timed_call **sorted = (timed_call **)unsure->pdata;
    for (guint first = 0, end = 0; first < unsure->len; first = end) {
        while (end < unsure->len && sorted[end]->type == sorted[first]->type)
            end++;
        int64_t full_ns = sorted[first + (guint)(FULL_LAYER_QUANTILE * (end - first - 1))]->dur_ns;
        for (guint i = first; (double)sorted[i]->dur_ns < WINDOWED_TIME_RATIO * (double)full_ns;
             i++)
            sorted[i]->missing = MISSING_WINDOW;
    }
}

void set_limits(recording_calls *calls, const report *r, const params *p)
{
    const trace *t = calls->trace;
    calls->peaks = g_new(gpu_peaks, t->devices.count);
    for (uint32_t d = 0; d < t->devices.count; d++) {
        if (!gpu_peaks_of(report_settings(r)->rules, t, d, chosen_gpu(r, p), &calls->peaks[d]))
            calls->peaks[d].name = NULL;
    }
    leave_out_windowed_layers(calls);
    for (timed_call *call = calls->calls.at; call < calls->calls.at + calls->calls.count; call++) {
        const gpu_peaks *peaks = &calls->peaks[activity_device(t, call->first)];
        if (!call->missing && peaks->name)
            set_limit(calls, call, peaks);
    }
}

int64_t *attainable_times_ns(const report *r, const trace *t)
{
    g_autoptr(operator_models) models = operator_models_new(report_settings(r)->rules);
    g_autoptr(recording_calls) calls = recording_calls_new(r, t, NULL, models);
    int64_t *times_ns = g_new(int64_t, t->activities.count);
    for (uint32_t a = 0; a < t->activities.count; a++) {
        const timed_call *call =
            calls->call_of[a] == NONE ? NULL : &calls->calls.at[calls->call_of[a]];
        times_ns[a] = UNKNOWN;
        if (!call || !call->bound)
            continue;
        double share = activity_share(t, call, a);
        times_ns[a] = MIN(llround(share * call->attainable_ns), t->activities.own_ns[a]);
    }
    return times_ns;
}
