#include "unit.h"

typedef struct registered_test {
    const char *path;
    GTestFunc run;
} registered_test;

/* GLib takes tests only after g_test_init(), which is later than constructors run. */
static GArray *registered;
static settings *defaults;

void unit_register(const char *path, GTestFunc test)
{
    if (!registered)
        registered = g_array_new(FALSE, FALSE, sizeof(registered_test));
    g_array_append_val(registered, ((registered_test){path, test}));
}

const settings *unit_settings(void)
{
    return defaults;
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    defaults = settings_new(NULL, NULL);
    for (guint i = 0; registered && i < registered->len; i++) {
        const registered_test *test = &g_array_index(registered, registered_test, i);
        g_test_add_func(test->path, test->run);
    }
    int status = g_test_run();
    settings_free(defaults);
    return status;
}
