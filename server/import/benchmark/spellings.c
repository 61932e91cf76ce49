/* Times and units, which every tool spells in its own way. */
#include "results.h"

#include "perfdeck/base/units.h"

enum {
    MS_PER_S = 1000,
    US_PER_MS = 1000,
    UNIX_SECONDS_DIGITS = 10,
    UNIX_MS_DIGITS = 13
};

/* Each form, rewritten as ISO 8601. */
static const char *const time_rewrites[][2] = {
    {"^(\\d{4})(\\d\\d)(\\d\\d)[-_](\\d\\d)(\\d\\d)(\\d\\d)$", "\\1-\\2-\\3T\\4:\\5:\\6"},
    {"^(\\d\\d)\\.(\\d\\d)\\.(\\d{4})", "\\3-\\2-\\1"},
    {"^(\\d{4})/(\\d\\d)/(\\d\\d)", "\\1-\\2-\\3"},
    {"^(\\d{4}-?\\d\\d-?\\d\\d)$", "\\1T00:00:00"},
    {"^([-\\d]+[T ]\\d\\d:\\d\\d)(?=$|[-+Z])", "\\1:00"},
};

static char *as_iso_time(const char *written)
{
    static GRegex *forms[G_N_ELEMENTS(time_rewrites)];
    char *iso = g_strdup(written);
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        const GRegex *form = regex_once(&forms[i], time_rewrites[i][0]);
        g_autofree char *before = iso;
        iso = g_regex_replace(form, before, -1, 0, time_rewrites[i][1], 0, NULL);
    }
    return iso;
}

int64_t run_time_ms(const char *written)
{
    if (!written)
        return UNKNOWN;
    size_t digits = strspn(written, "0123456789");
    double number;
    if ((digits == UNIX_SECONDS_DIGITS || digits == UNIX_MS_DIGITS) && !strpbrk(written, "eE") &&
        text_to_double(text_of(written), &number))
        return (int64_t)(digits == UNIX_MS_DIGITS ? number : number * MS_PER_S);
    g_autoptr(GTimeZone) local = g_time_zone_new_local();
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(written, local);
    if (!time) {
        g_autofree char *iso = as_iso_time(written);
        time = g_date_time_new_from_iso8601(iso, local);
    }
    if (!time)
        return UNKNOWN;
    return g_date_time_to_unix(time) * MS_PER_S + g_date_time_get_microsecond(time) / US_PER_MS;
}

const char *standard_unit(const char *unit)
{
    static const char *const spellings[][2] = {
        {"requests/sec", "req/s"},
        {"req/sec", "req/s"},
        {"tokens/sec", "tok/s"},
        {"tokens/s", "tok/s"},
        {"sec", "s"},
        {"second", "s"},
        {"seconds", "s"},
        {"millisecond", "ms"},
        {"microsecond", "us"},
        {"\u00b5s", "us"},
        {"\u03bcs", "us"},
        {"byte", "B"},
        {"bytes", "B"},
        {"tokens/sec/user", "tok/s/user"},
    };
    for (size_t i = 0; unit && i < G_N_ELEMENTS(spellings); i++) {
        if (g_ascii_strcasecmp(unit, spellings[i][0]) == 0)
            return spellings[i][1];
    }
    return unit;
}

direction direction_of_unit(const char *unit)
{
    static const char *const times[] = {"ns", "us", "ms", "s", "min", "h", NULL};
    if (!unit)
        return BETTER_UNKNOWN;
    g_autofree char *lower = g_ascii_strdown(unit, -1);
    g_autofree char *numerator = g_strndup(lower, strcspn(lower, "/"));
    if (g_strv_contains(times, numerator))
        return BETTER_LOWER;
    bool is_rate = g_str_has_suffix(lower, "/s") || g_str_has_suffix(lower, "/sec") ||
                   strstr(lower, "/s/") || g_str_has_suffix(lower, "flops");
    return is_rate ? BETTER_HIGHER : BETTER_UNKNOWN;
}
