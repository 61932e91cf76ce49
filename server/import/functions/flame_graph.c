/* Builds a flame graph from the root down, by splitting each frame's stacks among their next names.
 * Frames too narrow to see are never entered, so the tree of all stacks is never built. */
#include "function_files.h"

#include "perfdeck/base/sorting.h"

/* A frame of this part of the whole is a pixel wide after zooming in ten times. */
#define NARROWEST_FRACTION 1e-4
#define MOST_FRAMES 30000
#define MOST_LEVELS 250

typedef struct callee {
    double weight;
    uint32_t name;
    uint32_t stacks; /* how many pass through it */
    uint32_t next;   /* where its next stack goes in the new order, or NONE if it is left out */
} callee;

typedef struct flame_builder {
    GArray *frames;
    GArray *ranges; /* index_range into `order`, by frame */
    const stack_record *stacks;
    const uint32_t *names;
    uint32_t *order, *reordered;
    uint32_t *callee_names; /* by position in `order`; NONE where the stack ends */
    callee *callees;        /* by name */
    GPtrArray *met;         /* the callees of the frame at hand */
    double narrowest;
} flame_builder;

static void add_frame(flame_builder *b, flame_frame frame, index_range stacks)
{
    g_array_append_val(b->frames, frame);
    g_array_append_val(b->ranges, stacks);
}

static void weigh_callees(flame_builder *b, index_range range, size_t level)
{
    for (uint32_t i = range.first; i < range.end; i++) {
        const stack_record *stack = &b->stacks[b->order[i]];
        b->callee_names[i] = level < stack->depth ? b->names[stack->first + level] : NONE;
    }
    for (uint32_t i = range.first; i < range.end; i++) {
        if (b->callee_names[i] == NONE)
            continue;
        callee *c = &b->callees[b->callee_names[i]];
        if (c->stacks == 0) {
            *c = (callee){.name = b->callee_names[i], .next = NONE};
            g_ptr_array_add(b->met, c);
        }
        c->stacks++;
        c->weight += b->stacks[b->order[i]].weight;
    }
}

static int heaviest_first(const void *left, const void *right)
{
    const callee *a = *(const callee *const *)left;
    const callee *b = *(const callee *const *)right;
    return (a->weight < b->weight) - (a->weight > b->weight);
}

static void forget_narrow_callees(flame_builder *b)
{
    guint kept = 0;
    for (guint i = 0; i < b->met->len; i++) {
        callee *c = g_ptr_array_index(b->met, i);
        if (c->weight >= b->narrowest)
            b->met->pdata[kept++] = c;
        else
            c->stacks = 0;
    }
    g_ptr_array_set_size(b->met, (gint)kept);
}

static void add_callees(flame_builder *b, uint32_t parent, size_t level)
{
    index_range range = g_array_index(b->ranges, index_range, parent);
    g_ptr_array_set_size(b->met, 0);
    weigh_callees(b, range, level);
    forget_narrow_callees(b);
    g_ptr_array_sort(b->met, heaviest_first);
    uint32_t end = range.first;
    for (guint i = 0; i < b->met->len; i++) {
        callee *c = g_ptr_array_index(b->met, i);
        add_frame(b, (flame_frame){c->name, c->weight, parent},
                  (index_range){end, end + c->stacks});
        c->next = end;
        end += c->stacks;
        c->stacks = 0;
    }
    for (uint32_t i = range.first; i < range.end; i++) {
        uint32_t name = b->callee_names[i];
        if (name != NONE && b->callees[name].next != NONE)
            b->reordered[b->callees[name].next++] = b->order[i];
    }
    memcpy(b->order + range.first, b->reordered + range.first,
           (end - range.first) * sizeof(uint32_t));
}

void build_flame_graph(profile *p, const stack_record *stacks, size_t count, const uint32_t *names)
{
    if (p->total_weight <= 0)
        return;
    g_autoptr(GArray) ranges = g_array_new(false, false, sizeof(index_range));
    g_autoptr(GPtrArray) met = g_ptr_array_new();
    g_autofree uint32_t *order = indexes_new(count);
    g_autofree uint32_t *reordered = g_new(uint32_t, count);
    g_autofree uint32_t *callee_names = g_new(uint32_t, count);
    g_autofree callee *callees = g_new0(callee, interner_count(p->names));
    flame_builder b = {
        p->frames, ranges,       stacks,  names, order,
        reordered, callee_names, callees, met,   p->total_weight * NARROWEST_FRACTION};
    add_frame(&b, (flame_frame){NONE, p->total_weight, NONE}, (index_range){0, (uint32_t)count});
    uint32_t frame = 0;
    for (size_t level = 0; level < MOST_LEVELS; level++) {
        for (uint32_t level_end = p->frames->len; frame < level_end; frame++)
            add_callees(&b, frame, level);
        /* In a crowded graph, deeper levels keep only their wider frames. */
        if (p->frames->len > MOST_FRAMES / 2)
            b.narrowest =
                fmin(b.narrowest * 2, p->total_weight / (MOST_FRAMES / 2.0 / MOST_LEVELS));
    }
}
