/* Replays the inputs in cases/TARGET/, each of which once made a parser fail. */
#include "harness.h"

#include "../unit/unit.h"
#include "perfdeck/base/files.h"

static void replay_target(const char *target)
{
    g_autofree char *folder = g_build_filename(FUZZ_CASES, target, NULL);
    g_auto(GStrv) names = list_folder(folder, NULL);
    g_assert_nonnull(names);
    for (char **name = names; *name; name++) {
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        g_autofree char *bytes = NULL;
        size_t size = 0;
        g_test_message("%s", path);
        g_assert_true(g_file_get_contents(path, &bytes, &size, NULL));
        g_assert_true(fuzz_one(target, (text){bytes, size}));
    }
}

static void test_found_cases(void)
{
    g_auto(GStrv) targets = list_folder(FUZZ_CASES, NULL);
    g_assert_nonnull(targets);
    for (char **target = targets; *target; target++)
        replay_target(*target);
}
UNIT_TEST("/fuzz/found-cases", test_found_cases)
