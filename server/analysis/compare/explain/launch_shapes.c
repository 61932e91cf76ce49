/* Counts launches by kernel and shape, and by the kind of call. */
#include "launch_shapes.h"

static const double COMMON_SHAPE_SHARE = 0.1;

typedef struct shape_key {
    uint32_t kernel, grid[3], block[3];
} shape_key;

typedef struct shape_use {
    shape_key key;
    uint32_t launches;
    uint32_t next; /* of the same kernel, counted from 1; 0 ends the list */
} shape_use;

struct launch_shapes {
    interner *keys;
    GArray *uses;      /* shape_use, numbered as `keys` */
    uint32_t *first;   /* of each kernel, as shape_use.next */
    uint32_t *counted; /* launches of each kernel whose shape is known */
};

static shape_use *use_at(const launch_shapes *shapes, uint32_t number)
{
    return &g_array_index(shapes->uses, shape_use, number - 1);
}

static uint32_t use_number(launch_shapes *shapes, uint32_t kernel, const trace_launch *launch)
{
    shape_use use = {.key.kernel = kernel, .next = shapes->first[kernel]};
    memcpy(use.key.grid, launch->grid, sizeof use.key.grid);
    memcpy(use.key.block, launch->block, sizeof use.key.block);
    uint32_t number = interner_add(shapes->keys, BYTES_OF(use.key)) + 1;
    if (number > shapes->uses->len) {
        g_array_append_val(shapes->uses, use);
        shapes->first[kernel] = number;
    }
    return number;
}

launch_shapes *launch_shapes_new(const trace *t, const GArray *windows)
{
    launch_shapes *shapes = g_new(launch_shapes, 1);
    *shapes =
        (launch_shapes){interner_new(), g_array_new(false, false, sizeof(shape_use)),
                        g_new0(uint32_t, t->kernels.count), g_new0(uint32_t, t->kernels.count)};
    g_autofree uint32_t *latest_use = g_new0(uint32_t, t->launches.count); /* spares most hashing */
    for (size_t w = 0; w < windows->len; w++) {
        index_range within = window_activities(t, window_at(windows, w));
        for (uint32_t i = within.first; i < within.end; i++) {
            uint32_t kernel = t->activities.kernel[i];
            uint32_t *number = &latest_use[t->activities.launch[i]];
            if (activity_launch(t, i)->grid[0] == 0)
                continue;
            if (*number == 0 || use_at(shapes, *number)->key.kernel != kernel)
                *number = use_number(shapes, kernel, activity_launch(t, i));
            use_at(shapes, *number)->launches++;
            shapes->counted[kernel]++;
        }
    }
    return shapes;
}

void launch_shapes_free(launch_shapes *shapes)
{
    interner_free(shapes->keys);
    g_array_unref(shapes->uses);
    g_free(shapes->first);
    g_free(shapes->counted);
    g_free(shapes);
}

/* Most kernels have one shape, which spares the hash table. */
static bool has_shape(const launch_shapes *shapes, shape_key key)
{
    return memcmp(&use_at(shapes, shapes->first[key.kernel])->key, &key, sizeof key) == 0 ||
           interner_find(shapes->keys, BYTES_OF(key)) != NONE;
}

/* The commonest shape of one side that the other lacks, else its commonest. True for the former. */
static bool telling_shape(launch_shapes *const shapes[SIDE_COUNT],
                          const uint32_t kernels[SIDE_COUNT], side which, shape_key *out)
{
    const launch_shapes *own = shapes[which];
    double common = COMMON_SHAPE_SHARE * own->counted[kernels[which]];
    bool best_is_lone = false;
    uint32_t most = 0;
    for (uint32_t n = own->first[kernels[which]]; n != 0; n = use_at(own, n)->next) {
        const shape_use *use = use_at(own, n);
        shape_key key = use->key;
        key.kernel = kernels[!which];
        bool lone = use->launches >= common && !has_shape(shapes[!which], key);
        if (lone == best_is_lone ? use->launches > most : lone) {
            best_is_lone = lone;
            most = use->launches;
            *out = key;
        }
    }
    return best_is_lone;
}

bool launch_shapes_differ(launch_shapes *const shapes[SIDE_COUNT],
                          const uint32_t kernels[SIDE_COUNT], char *shown[SIDE_COUNT])
{
    shape_key keys[SIDE_COUNT] = {0};
    bool differ = false;
    for (side i = 0; i < SIDE_COUNT; i++) {
        if (kernels[i] == NONE || shapes[i]->counted[kernels[i]] == 0)
            return false;
    }
    for (side i = 0; i < SIDE_COUNT; i++)
        differ |= telling_shape(shapes, kernels, i, &keys[i]);
    for (side i = 0; i < SIDE_COUNT && differ && shown; i++) {
        const shape_key *key = &keys[i];
        shown[i] = g_strdup_printf("%u×%u×%u / %u×%u×%u", key->grid[0], key->grid[1], key->grid[2],
                                   key->block[0], key->block[1], key->block[2]);
    }
    return differ;
}

launch_calls count_launch_calls(const trace *t, const GArray *windows)
{
    const span_columns *calls = &t->spans[SPAN_CALL];
    g_autofree bool *seen = g_new0(bool, calls->count);
    launch_calls counts = {0};
    string_id latest_name = 0;
    bool is_graph = false;
    for (size_t w = 0; w < windows->len; w++) {
        index_range within = window_activities(t, window_at(windows, w));
        for (uint32_t i = within.first; i < within.end; i++) {
            uint32_t call = t->activities.call[i];
            if (call == NONE || seen[call])
                continue;
            seen[call] = true;
            if (calls->name[call] != latest_name) {
                latest_name = calls->name[call];
                is_graph = call_launches_graph(trace_string(t, latest_name));
            }
            *(is_graph ? &counts.graph : &counts.plain) += window_at(windows, w)->weight;
        }
    }
    return counts;
}
