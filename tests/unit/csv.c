/* Tables as spreadsheets save them. */
#include "perfdeck/input/csv.h"

#include "unit.h"

#include <math.h>

static const char *const required[] = {"name", "total time*|sum", NULL};

static void test_layout(void)
{
    text contents = TEXT("My title, with a name\n\n\"Name\";TOTAL_TIME (ns);\n;;\n\"a;\nb\"; 7 ;\n"
                         "a log line\nName;TOTAL_TIME (ns)\nc;8;9\n");
    g_autoptr(sheet) s = sheet_read(contents, required, NULL);
    g_assert_cmpint(sheet_column(s, "total time*"), ==, 1);
    g_assert_cmpuint(sheet_row_count(s), ==, 2);
    g_assert_cmpstr(sheet_text(s, 0, 0), ==, "a;\nb");
    g_assert_cmpstr(sheet_text(s, 0, 1), ==, "7");
    g_assert_cmpint(sheet_line(s, 0), ==, 5);
    g_assert_cmpint(sheet_line(s, 1), ==, 9);
    g_assert_cmpuint(sheet_row_width(s, 1), ==, 3);
    g_assert_false(sheet_has_header(TEXT("name,count\n"), required));
    g_assert_null(sheet_read(TEXT("name,sum\n\"open,1\n"), required, NULL));
}
UNIT_TEST("/csv/layout", test_layout)

static void test_numbers(void)
{
    static const struct {
        const char *contents;
        double first; /* NAN: refused */
    } cases[] = {
        {"name,sum\na,1.234\n", 1.234},
        {"name,sum\na,\"1,234.5\"\n", 1234.5},
        {"name,sum\na,\"1,234\"\nb,2.5\n", 1234},
        {"name,sum\na,\"1,234\"\n", NAN},
        {"name;sum\na;1,234\nb;2,5\n", 1.234},
        {"name;sum;other\na;1.234;2,5\n", 1234},
        {"name;sum\na;1.234\n", NAN},
        {"name;sum\na;1\u00a0234,5 %\n", 1234.5},
        {"name\tsum\na\t\u22121,5E+03\n", -1500},
        {"name;sum\na;1,2,3\n", NAN},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(sheet) s = sheet_read(text_of(cases[i].contents), required, NULL);
        double value;
        bool is_read = sheet_number(s, 0, 1, &value, NULL);
        g_assert_true(isnan(cases[i].first) ? !is_read : is_read && value == cases[i].first);
    }
}
UNIT_TEST("/csv/numbers", test_numbers)
