/* Canonical and bare names of functions, and matching by them. */
#include "unit.h"

#include "perfdeck/model/cost_index.h"
#include "perfdeck/model/symbol_names.h"

#include <math.h>

static const struct {
    const char *name, *canonical, *bare;
} cases[] = {
    {"hot::collatz@24", "hot::collatz", "hot::collatz"},
    {"memcpy@plt", "memcpy@plt", "memcpy@plt"},
    {"hot::main::{{closure}}", "hot::main::{closure}", "hot::main::{closure}"},
    {"hot::main::{closure#12}@57", "hot::main::{closure}", "hot::main::{closure}"},
    {"hot::total::h05525f7850449cd4", "hot::total", "hot::total"},
    {"_ZN3hot5total17h05525f7850449cd4E", "hot::total", "hot::total"},
    {"_RINvCs81nRMqtTsfS_3hot5totaldEB2_", "hot::total<f64>", "hot::total"},
    {"<hot::Grid<u32>>::mean", "hot::Grid<u32>::mean", "hot::Grid::mean"},
    {"<a::B<u8> as a::T>::f", "<a::B<u8> as a::T>::f", "<a::B as a::T>::f"},
    {"<a::B<<u8 as T>::X>>::f", "a::B<<u8 as T>::X>::f", "a::B::f"},
    {"core::num::<impl u64>::add", "core::num::<impl u64>::add", "core::num::<impl u64>::add"},
    {"call::<fn(u8) -> u8>", "call<fn(u8) -> u8>", "call"},
    {"<(A, B) as T>::f", "<(A, B) as T>::f", "<(A, B) as T>::f"},
    {"_ZNK3geo3Vec5norm2Ev", "geo::Vec::norm2() const", "geo::Vec::norm2"},
    {"_ZN3geo5twiceIiEET_S1_", "int geo::twice<int>(int)", "geo::twice"},
    {"geo::operator<(V const&, V const&)", NULL, "geo::operator<"},
    {"S& operator<< <char>(S&, char)", NULL, "operator<<"},
    {"P<int>::operator->() const", NULL, "P::operator->"},
    {"F::operator()(int) const &", NULL, "F::operator()"},
    {"F::operator()", NULL, "F::operator()"},
    {"operator new(unsigned long)", NULL, "operator new"},
    {"unsigned int (anonymous namespace)::f<2>(void (*)(int))", NULL, "(anonymous namespace)::f"},
    {"f(int) [clone .cold]", NULL, "f"},
    {"cut<off", NULL, "cut<off"},
};

static void test_forms(void)
{
    g_autoptr(GString) canonical = g_string_new(NULL);
    g_autoptr(GString) bare = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *demangled = symbol_demangled(cases[i].name);
        symbol_canonical_name(demangled, canonical);
        symbol_bare_name(canonical->str, bare);
        g_assert_cmpstr(canonical->str, ==,
                        cases[i].canonical ? cases[i].canonical : cases[i].name);
        g_assert_cmpstr(bare->str, ==, cases[i].bare);
    }
}
UNIT_TEST("/symbol-names/forms", test_forms)

/* Each pair holds the one before it twice, so the name doubles thirty times. */
static void test_endless_name_stays_mangled(void)
{
    static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    g_autoptr(GString) symbol = g_string_new("_Z1f1PIiiE");
    for (int i = 0; i < 30; i++) {
        g_string_append_printf(symbol, "S_IS%c_S%c_E", digits[i], digits[i]);
        g_autofree char *name = symbol_demangled(symbol->str);
        if (i == 0)
            g_assert_cmpstr(name, ==, "f(P<int, int>, P<P<int, int>, P<int, int> >)");
        if (i == 29)
            g_assert_cmpstr(name, ==, symbol->str);
    }
}
UNIT_TEST("/symbol-names/endless-name-stays-mangled", test_endless_name_stays_mangled)

static void append_random_type(GString *out, GRand *random, int depth)
{
    static const char *const leaves[] = {"u8", "a::B", "fn(u8) -> u8", "(A, B)", "[T; 4]"};
    if (depth == 0 || g_rand_boolean(random)) {
        g_string_append(out, leaves[g_rand_int_range(random, 0, G_N_ELEMENTS(leaves))]);
        return;
    }
    g_string_append(out, "Pair<");
    append_random_type(out, random, depth - 1);
    g_string_append(out, ", ");
    append_random_type(out, random, depth - 1);
    g_string_append_c(out, '>');
}

static void test_generic_arguments_never_matter(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) canonical = g_string_new(NULL);
    g_autoptr(GString) bare = g_string_new(NULL);
    for (int i = 0; i < 500; i++) {
        g_autoptr(GString) name = g_string_new("<m::Type<");
        append_random_type(name, random, 4);
        g_string_append(name, ">>::method::<");
        append_random_type(name, random, 4);
        g_string_append_printf(name, ">@%d", i);
        symbol_canonical_name(name->str, canonical);
        symbol_bare_name(canonical->str, bare);
        g_assert_cmpstr(bare->str, ==, "m::Type::method");
    }
}
UNIT_TEST("/symbol-names/generic-arguments-never-matter", test_generic_arguments_never_matter)

static void assert_match(const cost_index *index, const char *exact, const char *bare,
                         const char *mark, double cost)
{
    cost_match match = cost_index_find(index, text_of(exact), text_of(bare));
    formatted found = cost_match_mark(match);
    g_assert_cmpstr(found.text, ==, mark);
    g_assert_true(match.cost == cost || (isnan(match.cost) && isnan(cost)));
}

static void test_marks(void)
{
    g_autoptr(cost_index) index = cost_index_new();
    cost_index_add(index, TEXT("f<a>"), TEXT("f"), NAN);
    cost_index_add(index, TEXT("f<b>"), TEXT("f"), 30);
    cost_index_add(index, TEXT("f<c>"), TEXT("f"), 20);
    cost_index_add(index, TEXT("g<a>"), TEXT("g"), 5);
    assert_match(index, "f<c>", "f", "=", 20);
    assert_match(index, "f<d>", "f", "~3", 30);
    assert_match(index, "g<d>", "g", "~", 5);
    assert_match(index, "h", "h", "?", NAN);
}
UNIT_TEST("/cost-index/marks", test_marks)
