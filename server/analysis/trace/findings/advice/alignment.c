/* Products that fall back to a slow kernel because a matrix's rows are not a multiple of 16 bytes.
 */
#include "advice.h"

#include <math.h>

#define MULTIPLE 8
static const double SAVED = 0.5;

/* Kernels without tensor cores are always "align1", and fp64 needs no more than "align2". */
static bool says_misaligned(const char *name)
{
    const char *word = g_strrstr(name, "_align");
    int64_t elements = word ? g_ascii_strtoll(word + strlen("_align"), NULL, 10) : 0;
    return (elements == 1 || elements == 2) && !HAS_ANY(name, "simt", "_d884", "_z884", "dgemm");
}

/* Libraries also choose older kernels for small products that are well aligned, and say so. */
static bool is_suspect(const advice_case *c, const char *name, const char *category)
{
    if (!g_str_equal(category, "gemm"))
        return false;
    bool older = floor(capability_in_name(name)) < floor(c->capability);
    return says_misaligned(name) ||
           (older && is_half_precision(name) && !HAS_ANY(name, "_align8", "ldg8"));
}

/* Only the size along which a matrix is contiguous counts, which is seldom the first. */
static int64_t odd_size(product_shape shape, bool any)
{
    return shape.k % MULTIPLE          ? shape.k
           : shape.n % MULTIPLE        ? shape.n
           : any && shape.m % MULTIPLE ? shape.m
                                       : 0;
}

static void add_misaligned(const advice_case *c, const bool *suspect, savings *saved)
{
    const trace *t = c->trace;
    g_autoptr(grouping) verdicts = grouping_new(sizeof(bool), SUM_VALUES);
    for (uint32_t a = c->activities.first; a < c->activities.end; a++) {
        if (!suspect[t->activities.kernel[a]])
            continue;
        group *known =
            grouping_group(verdicts, GROUP_KEY(t->activities.kernel[a], activity_op_name(t, a),
                                               activity_shapes(t, a)));
        if (!known->count++)
            *(bool *)group_data(known) =
                !HAS_ANY(trace_string(t, activity_op_name(t, a)), "conv") &&
                (says_misaligned(trace_string(t, activity_kernel(t, a)->name)) ||
                 odd_size(product_shape_of(t, a), false));
        if (*(bool *)group_data(known))
            savings_add(saved, a, SAVED);
    }
}

static const char *next_step(finding_search *s, product_shape shape)
{
    int64_t odd = odd_size(shape, true);
    if (odd)
        return phrase(
            s, "Pad the dimension of %s to %s, a multiple of %d. A multiple of 64 is better still.",
            format_count(odd).text, format_count(odd + MULTIPLE - odd % MULTIPLE).text, MULTIPLE);
    if (shape.batch)
        return "The sizes are multiples of 8, so an input is probably a slice that starts or steps "
               "by an odd number of elements. Pad the tensor that it is cut from, or copy it.";
    return "Pad the odd dimension to a multiple of 8; a vocabulary or a sequence length is the "
           "usual one. The trace does not have this matmul's shapes, which would show it.";
}

void advise_on_alignment(advice_case *c)
{
    g_autofree bool *suspect = choose_kernels(c, is_suspect);
    if (!suspect)
        return;
    g_auto(savings) saved = savings_new(c);
    add_misaligned(c, suspect, &saved);
    if (!is_worth_advice(c, saved.stake_ns))
        return;
    const trace *t = c->trace;
    finding_search *s = c->search;
    const char *name = trace_string(t, activity_kernel(t, saved.example)->name);
    product_shape shape = product_shape_of(t, saved.example);
    const char *sizes = shape.batch
                            ? phrase(s, "A matmul of %s × %s × %s", format_count(shape.m).text,
                                     format_count(shape.k).text, format_count(shape.n).text)
                            : "A product";
    advise(&saved,
           (finding){
               .code = "misaligned-products",
               .title = "Misaligned matrices fall back to slow kernels",
               .evidence = phrase(
                   s,
                   "%s runs as %s, which %s. Such kernels take %s, and aligned ones "
                   "are usually at least twice as fast.",
                   sizes,
                   phrase_name(s, trace_string(t, activity_kernel(t, saved.example)->short_name)),
                   says_misaligned(name) ? "loads one or two elements at a time"
                                         : "is written for an older GPU",
                   phrase_time_taken(&saved)),
               .next_step = next_step(s, shape),
               .fix = "Halving the time of the misaligned matmuls",
           });
}
