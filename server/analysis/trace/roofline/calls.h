/* A recording's device work, gathered into the calls of operators, each with its work and its
 * limit. An activity belongs to the innermost operator that has a row, and counts once. */
#pragma once

#include "perfdeck/base/units.h"
#include "perfdeck/model/operator_work.h"

typedef enum bound {
    BOUND_UNKNOWN, /* there is no model, or no peak for it */
    BOUND_COMPUTE,
    BOUND_MEMORY,
    BOUND_LATENCY,
} bound;
extern const char *const bound_names[];

/* Why a call took less than its floor. */
typedef enum excess {
    EXCESS_NONE,
    EXCESS_CACHE,
    EXCESS_SHARED_INPUTS,
    EXCESS_FAST_CONVOLUTION,
    EXCESS_UNEXPLAINED,
} excess;

/* Calls with one name and the same arguments. */
typedef struct call_type {
    string_id op, shapes;
    const char *family; /* or NULL */
    bool over_host_link;
    bool has_traits; /* those of its kernels can change its limit */
    const operator_work *work;
} call_type;

typedef struct timed_call {
    int64_t dur_ns, own_ns;      /* of its activities */
    float compute_ns, memory_ns; /* its FLOPs and its bytes at the peaks */
    float attainable_ns;
    uint32_t type;
    uint32_t first; /* activity */
    uint8_t missing, bound, excess;
    uint8_t traits; /* the kernel_trait bits of its activities, where they change its limit */
} timed_call;

typedef enum kernel_trait {
    TRAIT_TENSOR_CORES = 1,
    TRAIT_FAST_CONVOLUTION = 2,
} kernel_trait;

typedef struct recording_calls {
    const trace *trace;
    GPtrArray *works; /* of the types, which share them */
    ROWS_OF(call_type) types;
    ROWS_OF(timed_call) calls; /* by device, then start */
    uint32_t *call_of;         /* by activity; NONE for communication */
    gpu_peaks *peaks;          /* by device; without a name for one that is not known */
} recording_calls;

/* The events of `t` are open. `p` may be NULL, and may name another `gpu`. */
recording_calls *recording_calls_new(const report *r, const trace *t, const params *p,
                                     operator_models *models);
void recording_calls_free(recording_calls *calls);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(recording_calls, recording_calls_free)

/* limits.c: sets the peaks, and each call's times, bound and excess. */
void set_limits(recording_calls *calls, const report *r, const params *p);

/* Whether the traits of its kernels, which are costly to find, can change a call's limit. */
bool traits_matter(const call_type *type);

/* The GPU that `p` or the upload names in place of the recorded one, or NULL. */
const char *chosen_gpu(const report *r, const params *p);

/* What the call computes in, which for fp32 may be tf32; or NULL. */
const char *call_dtype(const recording_calls *calls, const timed_call *call);

static inline double work_bytes(const operator_work *work)
{
    return work->read_bytes + work->written_bytes;
}

static inline double call_floor_ns(const timed_call *call)
{
    return MAX(call->compute_ns, call->memory_ns);
}

/* An activity's part of its call. */
static inline double activity_share(const trace *t, const timed_call *call, uint32_t activity)
{
    return call->own_ns > 0 ? (double)t->activities.own_ns[activity] / (double)call->own_ns
                            : activity == call->first;
}
