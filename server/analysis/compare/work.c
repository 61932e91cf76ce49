/* Asks whether two runs did the same work: by their steps' labels, by their operators' shapes or,
 * where those were not recorded, by their kernels' grids. */
#include "changes.h"

#include "perfdeck/base/brief_name.h"
#include "perfdeck/base/regex.h"

#include <math.h>

static const double SAME_TOKENS_WITHIN = 0.02;
static const double SAME_CONTEXT_WITHIN = 0.1; /* it grows with every decode step */
static const double SAME_VOLUME_WITHIN = 0.1;
/* Of kernel time. Under graphs, only the few operators around a replay have shapes. */
static const double LEAST_COVERED_SHARE = 0.01;
static const double LEAST_MAIN_TYPE_SHARE = 0.1;
static const double LEAST_TYPED_SHARE = 0.001; /* of kernel time, for a form's type to be read */

#define MANY_SUBJECTS 3 /* or more, and one in so many */

static bool differ_by(double base, double changed, double share)
{
    return fabs(changed - base) > share * MIN(base, changed);
}

static void add_other_work(json_t *list, const char *name, const char *base, const char *changed)
{
    json_array_append_new(list, json_pack("{s:o, s:o, s:o}", "name", json_text(name), "base",
                                          json_text(base), "new", json_text(changed)));
}

/* The sum of the numbers that a pattern finds in a label, or NAN. */
static double sum_in(const GRegex *pattern, const char *label)
{
    g_autoptr(GMatchInfo) match = NULL;
    double sum = g_regex_match(pattern, label, 0, &match) ? 0 : NAN;
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *digits = g_match_info_fetch(match, 1);
        sum += g_ascii_strtod(digits, NULL);
    }
    return sum;
}

static void compare_labels(const step_changes *c, json_t *list, const char *name,
                           const GRegex *pattern, double share)
{
    double means[SIDE_COUNT] = {0};
    for (side i = 0; i < SIDE_COUNT; i++) {
        const GArray *windows = c->samples.sides[i].windows;
        const char *label = NULL;
        double stated = NAN;
        for (size_t n = 0; n < windows->len; n++) {
            const step_window *window = window_at(windows, n);
            const char *before = label;
            label = trace_string(window->trace, window->trace->steps.at[window->step].name);
            stated = label == before ? stated : sum_in(pattern, label);
            if (isnan(stated))
                return;
            means[i] += window->weight * stated;
        }
    }
    if (differ_by(means[SIDE_BASE], means[SIDE_NEW], share))
        add_other_work(list, name, format_count(llround(means[SIDE_BASE])).text,
                       format_count(llround(means[SIDE_NEW])).text);
}

/* The elements of the first input that has two dimensions or more, as activations do; else 1. */
static double input_volume(const char *shapes)
{
    for (const char *at = strchr(shapes, '['); at; at = strchr(at + 1, '[')) {
        double volume = 1;
        size_t dimensions = 0;
        for (char *next = (char *)at + 1; g_ascii_isdigit(*next); next += strspn(next, ", ")) {
            volume *= g_ascii_strtoull(next, &next, 10);
            dimensions++;
        }
        if (dimensions > 1)
            return volume;
    }
    return 1;
}

/* What tells the work of launches apart: the shapes of an operator, or the grid of a kernel. */
typedef struct work_sign {
    size_t subject, variant; /* parts of a form's key */
} work_sign;

static const work_sign by_shapes = {FORM_OPERATOR, FORM_SHAPES};
static const work_sign by_grids = {FORM_CHANGE, FORM_GEOMETRY};

static double volume_of(const launch_form *form, work_sign sign)
{
    const uint32_t *grid = activity_launch(form->trace, form->example)->grid;
    if (sign.variant == FORM_GEOMETRY)
        return (double)grid[0] * grid[1] * grid[2];
    return input_volume(trace_string(form->trace, activity_shapes(form->trace, form->example)));
}

/* Of one operator or kernel, on one side. */
typedef struct subject_work {
    double own_ns, volume;
    double lone_ns;           /* in variants that the other side lacks... */
    double recurring_ns;      /* ...and in those of them that most steps have */
    const launch_form *shown; /* the longest of the lone ones */
} subject_work;

static bool is_compute(const step_changes *c, const group *form)
{
    return change_at(c, form->key.part[FORM_CHANGE])->owner.kind == OWNER_KERNEL;
}

static grouping *group_subjects(const step_changes *c, work_sign sign)
{
    g_autoptr(grouping) variants = grouping_new(SIDE_COUNT * sizeof(bool), SUM_VALUES);
    grouping *subjects = grouping_new(SIDE_COUNT * sizeof(subject_work), SUM_VALUES);
    for (size_t pass = 0; pass < 2; pass++) {
        for (uint32_t n = 0; n < SIDE_COUNT * grouping_count(c->forms); n++) {
            const group *one = grouping_at(c->forms, n / SIDE_COUNT);
            side which = n % SIDE_COUNT;
            const launch_form *form = &form_sides(one)[which];
            uint32_t subject = one->key.part[sign.subject], variant = one->key.part[sign.variant];
            if (!form->trace || variant == 0 || !is_compute(c, one))
                continue;
            bool *present = group_data(grouping_group(variants, GROUP_KEY(subject, variant)));
            present[which] = true;
            if (pass == 0)
                continue;
            subject_work *work =
                (subject_work *)group_data(grouping_group(subjects, GROUP_KEY(subject))) + which;
            work->own_ns += form->own_ns;
            work->volume += form->launches * volume_of(form, sign);
            if (present[!which])
                continue;
            work->lone_ns += form->own_ns;
            if (2 * form->steps >= c->samples.sides[which].windows->len)
                work->recurring_ns += form->own_ns;
            if (!work->shown || form->own_ns > work->shown->own_ns)
                work->shown = form;
        }
    }
    return subjects;
}

/* Where shapes change from step to step, as with sequence lengths, only their mean size can differ.
 */
static bool subject_differs(const subject_work *base, const subject_work *changed)
{
    bool fixed =
        2 * base->recurring_ns > base->lone_ns && 2 * changed->recurring_ns > changed->lone_ns;
    return base->shown && changed->shown &&
           (fixed || differ_by(base->volume, changed->volume, SAME_VOLUME_WITHIN));
}

static char *variant_text(const launch_form *form, work_sign sign)
{
    if (sign.variant == FORM_GEOMETRY)
        return geometry_text(form);
    g_autofree char *shapes =
        shapes_text(trace_string(form->trace, activity_shapes(form->trace, form->example)));
    return brief_name(shapes);
}

static void add_variants(json_t *list, const subject_work sides[SIDE_COUNT], work_sign sign)
{
    const launch_form *form = sides[SIDE_NEW].shown;
    g_autofree char *subject =
        brief_name(sign.variant == FORM_GEOMETRY
                       ? kernel_label(&(owner_time){.trace = form->trace, form->example})
                       : trace_string(form->trace, activity_op_name(form->trace, form->example)));
    g_autofree char *name =
        g_strdup_printf("%s, such as those of %s",
                        sign.variant == FORM_GEOMETRY ? "Launch grids" : "Input shapes", subject);
    g_autofree char *base = variant_text(sides[SIDE_BASE].shown, sign);
    g_autofree char *changed = variant_text(form, sign);
    add_other_work(list, name, base, changed);
}

/* An optimisation reshapes a few operators. Another input reshapes many, though a part of the
 * model, such as a text encoder beside an image decoder, may stay as it was. Returns the share of
 * kernel time that has this sign on both sides. */
static double compare_variants(const step_changes *c, json_t *list, work_sign sign)
{
    g_autoptr(grouping) subjects = group_subjects(c, sign);
    double common = 0, differing = 0, common_ns[SIDE_COUNT] = {0}, lone_ns[SIDE_COUNT] = {0};
    const subject_work *largest = NULL;
    for (uint32_t i = 0; i < grouping_count(subjects); i++) {
        const subject_work *sides = group_data(grouping_at(subjects, i));
        if (sides[SIDE_BASE].own_ns == 0 || sides[SIDE_NEW].own_ns == 0)
            continue;
        bool differs = subject_differs(&sides[SIDE_BASE], &sides[SIDE_NEW]);
        common++;
        differing += differs;
        for (side which = 0; which < SIDE_COUNT; which++) {
            common_ns[which] += sides[which].own_ns;
            lone_ns[which] += differs * sides[which].lone_ns;
        }
        largest = differs && (!largest || sides->lone_ns > largest->lone_ns) ? sides : largest;
    }
    double covered = common_ns[SIDE_BASE] / MAX(1, c->account->by_kind[SIDE_BASE][OWNER_KERNEL]);
    bool many = 2 * differing >= common ||
                (differing >= MANY_SUBJECTS && MANY_SUBJECTS * differing >= common);
    bool costly = 2 * lone_ns[SIDE_BASE] > common_ns[SIDE_BASE] ||
                  2 * lone_ns[SIDE_NEW] > common_ns[SIDE_NEW];
    bool tuned = sign.variant == FORM_GEOMETRY && differing == 1;
    if (largest && covered >= LEAST_COVERED_SHARE && many && costly && !tuned)
        add_variants(list, largest, sign);
    return covered;
}

static const char *gpu_of(const trace *t)
{
    return trace_string(t, t->devices.at[trace_about(t)->busiest_device].name);
}

json_t *find_other_work(const step_changes *c)
{
    json_t *list = json_array();
    /* SGLang writes "toks=4096", TensorRT-LLM "500 ctx tokens", and vLLM "context_1(888)" or, with
     * the lengths of queries and keys, "generation_32(sq32sk55086...)". */
    static GRegex *tokens, *context;
    if (!c->whole) {
        compare_labels(
            c, list, "Tokens per step",
            regex_once(&tokens,
                       "(?|toks=(\\d{1,12})|\\d\\((?:sq)?(\\d{1,12})|(\\d{1,12}) ctx tokens)"),
            SAME_TOKENS_WITHIN);
        compare_labels(c, list, "Context tokens per step",
                       regex_once(&context, "\\(sq\\d+sk(\\d{1,12})"), SAME_CONTEXT_WITHIN);
    }
    /* Libraries choose grids to fit the GPU. */
    if (2 * compare_variants(c, list, by_shapes) < 1 && json_array_size(list) == 0 &&
        g_str_equal(gpu_of(typical_trace(c, SIDE_BASE)), gpu_of(typical_trace(c, SIDE_NEW))))
        compare_variants(c, list, by_grids);
    return list;
}

/* The first floating-point type among its operator's inputs, or 0. */
static data_type type_of(const launch_form *form)
{
    const trace *t = form->trace;
    launcher op = activity_launcher(t, form->example);
    g_autoptr(json_t) arguments = op.row == NONE ? NULL : trace_json(t, op.ops->arguments[op.row]);
    const json_t *inputs = json_object_get(arguments, "Input type");
    for (size_t i = 0; i < json_array_size(inputs); i++) {
        const char *name = json_string_value(json_array_get(inputs, i));
        data_type type = data_type_named(text_of(name ? name : ""));
        if (data_type_is_float(type))
            return type;
    }
    return 0;
}

bool data_types_differ(const step_changes *c, const char *names[SIDE_COUNT])
{
    double shares[UINT8_MAX + 1][SIDE_COUNT] = {0};
    data_type most[SIDE_COUNT] = {0};
    for (uint32_t n = 0; n < SIDE_COUNT * grouping_count(c->forms); n++) {
        side which = n % SIDE_COUNT;
        const group *one = grouping_at(c->forms, n / SIDE_COUNT);
        const launch_form *form = &form_sides(one)[which];
        double share = form->own_ns / MAX(1, c->account->by_kind[which][OWNER_KERNEL]);
        data_type type = share > LEAST_TYPED_SHARE && is_compute(c, one) ? type_of(form) : 0;
        shares[type][which] += type ? share : 0;
        most[which] = shares[type][which] > shares[most[which]][which] ? type : most[which];
    }
    const double *base = shares[most[SIDE_BASE]], *changed = shares[most[SIDE_NEW]];
    /* In mixed precision two types may be nearly level, and change places by chance. */
    bool level = 2 * changed[SIDE_BASE] > changed[SIDE_NEW] && 2 * base[SIDE_NEW] > base[SIDE_BASE];
    if (base == changed || level || MIN(base[SIDE_BASE], changed[SIDE_NEW]) < LEAST_MAIN_TYPE_SHARE)
        return false;
    for (side i = 0; i < SIDE_COUNT; i++)
        names[i] = data_type_names[most[i]];
    return true;
}
