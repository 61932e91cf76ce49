/* The one grouping operator: adds up values by key, over any number of recordings. For one thread
 * at a time.
 *
 *     g_autoptr(grouping) calls = grouping_new(0, KEEP_VALUES);
 *     grouping_add(calls, GROUP_KEY(grouping_label(calls, t, name)), dur_ns, t, row);
 *     for (uint32_t i = 0; i < grouping_count(calls); i++)
 *         use(grouping_ranked(calls, i));
 */
#pragma once

#include "perfdeck/base/stats.h"
#include "perfdeck/model/trace.h"

/* Labels, and any other small numbers. Parts that are left out are 0. */
typedef struct group_key {
    uint32_t part[4];
} group_key;

#define GROUP_KEY(...) ((group_key){{__VA_ARGS__}})

typedef struct group {
    group_key key;
    int64_t count, total, min, max; /* of its values */
    const trace *trace;             /* where the greatest of them first came from... */
    uint32_t row;                   /* ...and the row there */
    uint32_t number;                /* from 0, in order of appearance */
} group;

typedef struct grouping grouping;

typedef enum grouping_mode {
    SUM_VALUES,
    KEEP_VALUES, /* also keeps each one, for grouping_stats() */
} grouping_mode;

/* Each group has `data_size` bytes of zeros for the caller's further sums; see group_data(). */
grouping *grouping_new(size_t data_size, grouping_mode mode);
void grouping_free(grouping *g); /* accepts NULL */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(grouping, grouping_free)

/* A number for a text, equal in all recordings; 0 for "". The first is quick while `t` stays, and
 * the second is for when it may change with every call. */
uint32_t grouping_label(grouping *g, const trace *t, string_id id);
uint32_t grouping_label_once(grouping *g, const trace *t, string_id id);
uint32_t grouping_label_text(grouping *g, text string);

/* It lasts as long as the report if all labels came from traces, else as long as `g`. */
const char *grouping_text(const grouping *g, uint32_t label);

/* Groups move when another is made. The first makes an empty one if need be, and the second gives
 * NULL instead. The third also adds a value; `t` may be NULL. */
group *grouping_group(grouping *g, group_key key);
group *grouping_find(const grouping *g, group_key key);
group *grouping_add(grouping *g, group_key key, int64_t value, const trace *t, uint32_t row);
group *grouping_add_all(grouping *g, group_key key, const int64_t *values, uint32_t count,
                        const trace *t, uint32_t row);

/* Adds the dur_ns, or the own_ns, of each launch that an activity stands for. */
static inline group *grouping_add_launches(grouping *g, group_key key, const trace *t,
                                           uint32_t activity, bool own)
{
    return grouping_add_all(g, key, activity_durations(t, activity, own),
                            activity_launch_count(t, activity), t, activity);
}

static inline void *group_data(const group *one)
{
    return (void *)(one + 1);
}

uint32_t grouping_count(const grouping *g);
int64_t grouping_total(const grouping *g); /* of all groups */
group *grouping_at(const grouping *g, uint32_t number);

/* For after the last value. Ranks are by descending total, and ties in order of appearance. */
group *grouping_ranked(grouping *g, uint32_t rank);
duration_stats grouping_stats(grouping *g, const group *one);
