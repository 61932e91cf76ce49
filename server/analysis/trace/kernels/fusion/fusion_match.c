/* Keywords are searched once a name. Each pattern then scans the streams as small numbers. */
#include "fusion_match.h"

#include "../kernel_class.h"
#include "perfdeck/base/brief_name.h"
#include "perfdeck/base/reduced_text.h"
#include "perfdeck/base/sorting.h"
#include "perfdeck/base/stats.h"
#include "perfdeck/base/units.h"
#include "perfdeck/derive/host_work.h"

#define NOT_SEARCHED 0 /* the slot of every name beyond the limit, and of a break in a stream */

typedef struct searched_name {
    uint32_t kernel;
    char *text; /* its name, operators and calling functions, reduced, with blanks between */
    bool heavy;
} searched_name;

typedef struct matcher {
    const stage_view *view;
    searched_name *names; /* by slot */
    uint32_t slot_count;
    uint32_t *slot_of; /* by kernel */
    uint16_t *slots;   /* parallel to activities.by_stream; made when first needed */
    uint32_t *fits;    /* by slot, for the present pattern: a bit for each group that it fills */
} matcher;

static searched_name describe_name(const stage_view *view, uint32_t k)
{
    const trace *t = view->scope->trace;
    GString *out = g_string_new("");
    append_reduced(out, trace_text(t, t->kernels.at[k].name));
    kernel_sites sites = site_index_find(view->sites, t, k);
    for (uint32_t i = 0; i < SHOWN_SITES; i++) {
        const kernel_site *shown = &sites.shown[i];
        append_reduced(g_string_append_c(out, ' '), text_of(shown->op ? shown->op : ""));
        append_reduced(g_string_append_c(out, ' '),
                       text_of(shown->site ? location_function(shown->site) : ""));
    }
    bool heavy = class_of_kernel(t, k) == CLASS_COMPUTE &&
                 strcmp(trace_string(t, t->kernels.at[k].category), "hybrid_linear") != 0;
    return (searched_name){k, g_string_free(out, false), heavy};
}

static matcher matcher_new(stage_view *view, uint32_t max_names)
{
    uint32_t kernel_count = view->scope->trace->kernels.count;
    uint32_t kept = MIN(kernel_count, MIN(max_names, UINT16_MAX - 1));
    g_autofree uint32_t *by_time = indexes_new(kernel_count);
    sort_indexes_by_key(by_time, kernel_count, view->kernel_ns);
    const uint32_t *heaviest = by_time + (kernel_count - kept);
    view->sites = sites_of_kernels(view->scope, heaviest, kept);
    matcher m = {.view = view,
                 .names = g_new0(searched_name, kept + 1),
                 .slot_count = NOT_SEARCHED + 1,
                 .slot_of = g_new0(uint32_t, kernel_count),
                 .fits = g_new0(uint32_t, kept + 1)};
    for (uint32_t i = kept; i-- > 0 && view->kernel_ns[heaviest[i]] > 0;) {
        m.slot_of[heaviest[i]] = m.slot_count;
        m.names[m.slot_count++] = describe_name(view, heaviest[i]);
    }
    return m;
}

static void matcher_clear(matcher *m)
{
    for (uint32_t slot = 0; slot < m->slot_count; slot++)
        g_free(m->names[slot].text);
    g_free(m->names);
    g_free(m->slot_of);
    g_free(m->slots);
    g_free(m->fits);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(matcher, matcher_clear)

/* An activity outside the scope parts its neighbours, like a name that fits nothing. */
static void lay_out_streams(matcher *m)
{
    const trace_scope *scope = m->view->scope;
    const activity_columns *activities = &scope->trace->activities;
    g_autofree uint16_t *by_activity = g_new0(uint16_t, activities->count);
    for (uint32_t i = 0; i < scope->count; i++)
        by_activity[scope->activities[i]] = m->slot_of[activities->kernel[scope->activities[i]]];
    m->slots = g_new(uint16_t, activities->count);
    for (uint32_t d = 0; d < scope->device_count; d++) {
        index_range streams = scope->trace->devices.at[scope->devices[d].device].streams;
        for (uint32_t s = streams.first; s < streams.end; s++) {
            index_range part = scope->trace->streams.at[s].by_stream;
            for (uint32_t i = part.first; i < part.end; i++)
                m->slots[i] = by_activity[activities->by_stream[i]];
        }
    }
}

/* Sets `bit` for the names that hold a keyword. False when none does. */
static bool mark_names(matcher *m, GStrv keywords, bool takes_heavy, uint32_t bit)
{
    bool any = false;
    for (uint32_t slot = NOT_SEARCHED + 1; slot < m->slot_count; slot++) {
        if (m->names[slot].heavy && !takes_heavy)
            continue;
        for (GStrv keyword = keywords; *keyword && !(m->fits[slot] & bit); keyword++) {
            if (strstr(m->names[slot].text, *keyword))
                m->fits[slot] |= bit;
        }
        any |= m->fits[slot] & bit;
    }
    return any;
}

/* A shift-and search: bit g of `matched` says that the last g + 1 activities fill the first groups.
 */
static void scan_stream(const matcher *m, index_range part, uint32_t length, GArray *found)
{
    const uint32_t *by_stream = m->view->scope->trace->activities.by_stream;
    uint32_t matched = 0;
    for (uint32_t i = part.first; i < part.end; i++) {
        matched = ((matched << 1) | 1) & m->fits[m->slots[i]];
        if (matched >> (length - 1)) {
            g_array_append_vals(found, &by_stream[i + 1 - length], length);
            matched = 0;
        }
    }
}

static GArray *find_runs(matcher *m, uint32_t length)
{
    const trace_scope *scope = m->view->scope;
    if (!m->slots)
        lay_out_streams(m);
    GArray *found = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t d = 0; d < scope->device_count; d++) {
        index_range streams = scope->trace->devices.at[scope->devices[d].device].streams;
        for (uint32_t s = streams.first; s < streams.end; s++)
            scan_stream(m, scope->trace->streams.at[s].by_stream, length, found);
    }
    return found;
}

static int most_time_first(const void *a, const void *b)
{
    int64_t a_ns = ((const related_kernel *)a)->related_ns;
    int64_t b_ns = ((const related_kernel *)b)->related_ns;
    return COMPARE(b_ns, a_ns);
}

static void add_up(const matcher *m, fusion_match *match)
{
    const activity_columns *activities = &m->view->scope->trace->activities;
    g_autofree int64_t *slot_ns = g_new0(int64_t, m->slot_count);
    for (guint i = 0; i < match->activities->len; i++) {
        uint32_t a = g_array_index(match->activities, uint32_t, i);
        slot_ns[m->slot_of[activities->kernel[a]]] += activities->own_ns[a];
        match->related_ns += activities->own_ns[a];
    }
    match->share = percent_of(match->related_ns, m->view->own_ns);
    match->kernels = g_array_new(false, false, sizeof(related_kernel));
    for (uint32_t slot = 0; slot < m->slot_count; slot++) {
        related_kernel related = {m->names[slot].kernel, slot_ns[slot]};
        if (related.related_ns > 0)
            g_array_append_val(match->kernels, related);
    }
    g_array_sort(match->kernels, most_time_first);
}

static void clear_match(void *data)
{
    fusion_match *match = data;
    g_clear_pointer(&match->activities, g_array_unref);
    g_clear_pointer(&match->kernels, g_array_unref);
}

static void try_pattern(matcher *m, const fusion_pattern *pattern, GArray *matches)
{
    memset(m->fits, 0, m->slot_count * sizeof *m->fits);
    fusion_match match = {pattern, .fused = mark_names(m, pattern->fused_keywords, true, 1)};
    uint32_t length = match.fused ? 1 : pattern->group_count;
    for (uint32_t g = 0; !match.fused && g < length; g++) {
        const fusion_group *group = &pattern->groups[g];
        if (!mark_names(m, group->keywords, group->takes_heavy_kernels, 1U << g))
            return;
    }
    if (length == 0)
        return;
    match.activities = find_runs(m, length);
    add_up(m, &match);
    if (match.related_ns > 0 &&
        (match.fused ||
         (match.share >= pattern->min_share &&
          !fusion_runs_in_rank(pattern, m->view->report, m->view->scope->trace->rank))))
        g_array_append_val(matches, match);
    else
        clear_match(&match);
}

static int best_first(const void *left, const void *right)
{
    const fusion_match *a = left;
    const fusion_match *b = right;
    double leads[] = {
        a->pattern->priority - b->pattern->priority,
        (double)MAX(1, a->pattern->group_count) - MAX(1, b->pattern->group_count),
        (double)a->kernels->len - b->kernels->len,
        (double)(a->related_ns - b->related_ns),
        g_ascii_strtod(b->pattern->id, NULL) - g_ascii_strtod(a->pattern->id, NULL),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(leads); i++) {
        if (leads[i] != 0)
            return leads[i] > 0 ? -1 : 1;
    }
    return 0;
}

/* The matches before `position` were accepted, and `taken` marks their activities. */
static bool is_ruled_out(const GArray *matches, guint position, const uint8_t *taken)
{
    const fusion_match *match = &g_array_index(matches, fusion_match, position);
    for (guint i = 0; i < position; i++) {
        if (fusion_replaces(g_array_index(matches, fusion_match, i).pattern, match->pattern))
            return true;
    }
    for (guint i = 0; i < match->activities->len; i++) {
        if (taken[g_array_index(match->activities, uint32_t, i)])
            return true;
    }
    return false;
}

static void keep_accepted(const trace *t, GArray *matches)
{
    g_autofree uint8_t *taken = g_new0(uint8_t, t->activities.count);
    for (guint position = 0; position < matches->len;) {
        if (is_ruled_out(matches, position, taken)) {
            g_array_remove_index(matches, position);
            continue;
        }
        const GArray *activities = g_array_index(matches, fusion_match, position++).activities;
        for (guint i = 0; i < activities->len; i++)
            taken[g_array_index(activities, uint32_t, i)] = true;
    }
    for (guint position = matches->len; position-- > 0;) {
        if (g_array_index(matches, fusion_match, position).share < MIN_SHOWN_SHARE)
            g_array_remove_index(matches, position);
    }
}

GArray *fusion_matches_new(stage_view *view, const GArray *patterns, uint32_t max_names)
{
    g_auto(matcher) m = matcher_new(view, max_names);
    GArray *matches = g_array_new(false, false, sizeof(fusion_match));
    g_array_set_clear_func(matches, clear_match);
    for (guint i = 0; i < patterns->len; i++)
        try_pattern(&m, &g_array_index(patterns, fusion_pattern, i), matches);
    g_array_sort(matches, best_first);
    keep_accepted(view->scope->trace, matches);
    return matches;
}

char *fusion_kernel_names(const trace *t, const fusion_match *match)
{
    GString *names = g_string_new("");
    for (uint32_t i = 0; i < (match->fused ? 1 : match->pattern->group_count); i++) {
        const trace_kernel *kernel =
            activity_kernel(t, g_array_index(match->activities, uint32_t, i));
        g_autofree char *name = brief_name(trace_string(t, kernel->label));
        g_string_append_printf(names, "%s%s", i ? " → " : "", name);
    }
    return g_string_free(names, false);
}
