/* The tables whose rows are groups of layers. They differ only in the grouping. */
#include "../analyses.h"

static void add_groups(table *t, const study *s, grouping by)
{
    g_autoptr(GArray) groups = group_layers(s, by);
    double batch_size = batch_size_of(s->backend);
    for (guint i = 0; i < groups->len; i++) {
        const layer_group *group = &g_array_index(groups, layer_group, i);
        TABLE_ADD(t, cell_borrowed(s->backend->label), cell_text(group->name),
                  cell_int(group->count), cell_real(group->average_ms),
                  cell_real(group->percentage), cell_real(group->total_ms),
                  cell_real(group->average_ms / batch_size),
                  cell_borrowed(s->backend->profiled ? group->slowest->layer->name : NULL));
    }
}

static table *groups_table(const char *name, const char *title, grouping by, const report *r,
                           const params *p, GError **err)
{
    const column columns[] = {
        {"backend", "Backend", COLUMN_TEXT},
        {"name", title, COLUMN_TEXT},
        {"count", "Layers", COLUMN_COUNT},
        {"average_ms", "Average (ms)", COLUMN_NUMBER},
        {"share", "Share", COLUMN_PERCENT},
        {"total_ms", "Total (ms)", COLUMN_NUMBER, .detail = true},
        {"per_sample_ms", "Per sample (ms)", COLUMN_NUMBER, .detail = true},
        {"slowest", "Slowest layer", COLUMN_TEXT, .detail = true},
    };
    const engine_backend *backends;
    size_t count;
    if (!choose_backends(r, p, &backends, &count, err))
        return NULL;
    table *t = TABLE_NEW(name, columns);
    for (size_t i = 0; i < count; i++) {
        const study *s = study_of(&backends[i]);
        add_groups(t, s, by);
    }
    return t;
}

static table *types_table(const report *r, const params *p, GError **err)
{
    return groups_table("engine-types", "Type", BY_TYPE, r, p, err);
}

static table *tags_table(const report *r, const params *p, GError **err)
{
    table *t = groups_table("engine-tags", "Tag", BY_TAG, r, p, err);
    if (t)
        table_set_note(t, "A layer counts under each of its tags, so the shares can exceed 100%%.");
    return t;
}

static table *precisions_table(const report *r, const params *p, GError **err)
{
    return groups_table("engine-precisions", "Precision", BY_PRECISION, r, p, err);
}

static table *kinds_table(const report *r, const params *p, GError **err)
{
    return groups_table("engine-kinds", "Kind", BY_KIND, r, p, err);
}

static table *kind_precisions_table(const report *r, const params *p, GError **err)
{
    return groups_table("engine-kind-precisions", "Kind and precision", BY_KIND_AND_PRECISION, r, p,
                        err);
}

static table *reformats_table(const report *r, const params *p, GError **err)
{
    return groups_table("engine-reformats", "Origin", BY_REFORMAT_ORIGIN, r, p, err);
}

const analysis engine_types_table = {"engine-types", "A layer type", backend_parameters,
                                     .available = has_engine, .table = types_table};
const analysis engine_tags_table = {"engine-tags", "A tag, such as attention", backend_parameters,
                                    .available = has_engine, .table = tags_table};
const analysis engine_precisions_table = {"engine-precisions", "A precision of working layers",
                                          backend_parameters, .available = has_engine_detail,
                                          .table = precisions_table};
const analysis engine_kinds_table = {"engine-kinds", "A kind of working layer, such as Convolution",
                                     backend_parameters, .available = has_engine_detail,
                                     .table = kinds_table};
const analysis engine_kind_precisions_table = {
    "engine-kind-precisions", "A kind of working layer in one precision", backend_parameters,
    .available = has_engine_detail, .table = kind_precisions_table};
const analysis engine_reformats_table = {"engine-reformats", "An origin of reformat layers",
                                         backend_parameters, .available = has_engine,
                                         .table = reformats_table};
