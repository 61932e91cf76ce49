/* A neighbour that follows or precedes almost at once, and looks related, is taken as a dependency.
 */
#include "overlap.h"

#include "../kernel_class.h"
#include "perfdeck/base/units.h"
#include "perfdeck/derive/host_work.h"

#define TIGHT_SHARE 0.15 /* of the launch's duration */
#define TIGHT_MIN_NS (2 * NS_PER_US)
#define TIGHT_MAX_NS (20 * NS_PER_US)

/* The nearest activity of the same stream, one way (-1) or the other (1); or NONE. */
static uint32_t stream_neighbour(const trace *t, uint32_t activity, int direction)
{
    uint32_t stream = t->activities.stream[activity];
    index_range device = t->devices.at[t->streams.at[stream].device].activities;
    for (int64_t a = (int64_t)activity + direction; a >= device.first && a < device.end;
         a += direction) {
        if (t->activities.stream[a] == stream)
            return a;
    }
    return NONE;
}

static bool same_file(const char *a, const char *b)
{
    size_t length = strcspn(a, ":");
    return length == strcspn(b, ":") && strncmp(a, b, length) == 0;
}

static bool same_origin(const kernel_site *a, const kernel_site *b)
{
    if (a->op && b->op && strcmp(a->op, b->op) == 0)
        return true;
    return a->site && b->site &&
           (same_file(a->site, b->site) ||
            strcmp(location_function(a->site), location_function(b->site)) == 0);
}

static dependency_risk risk_from(site_index *sites, const trace *t, uint32_t kernel,
                                 uint32_t neighbour)
{
    kernel_site own = site_index_find(sites, t, kernel).shown[0];
    kernel_site other = site_index_find(sites, t, neighbour).shown[0];
    kernel_class own_class = class_of_kernel(t, kernel);
    kernel_class other_class = class_of_kernel(t, neighbour);
    bool light = own_class == CLASS_ELEMENTWISE || own_class == CLASS_MEMORY;
    if (same_origin(&own, &other) || (light && other_class != CLASS_OTHER) ||
        (own_class == CLASS_COMMUNICATION && other_class != CLASS_COMMUNICATION))
        return RISK_HIGH;
    return own.site && other.site ? RISK_LOW : RISK_UNCLEAR;
}

dependency_risk dependency_risk_of(site_index *sites, const trace *t, uint32_t launch)
{
    double tight_ns = CLAMP(TIGHT_SHARE * t->activities.own_ns[launch], TIGHT_MIN_NS, TIGHT_MAX_NS);
    dependency_risk risk = RISK_LOW;
    for (int direction = -1; direction <= 1; direction += 2) {
        uint32_t other = stream_neighbour(t, launch, direction);
        if (other == NONE)
            continue;
        int64_t gap_ns =
            t->activities.start_ns[MAX(launch, other)] - activity_end_ns(t, MIN(launch, other));
        dependency_risk found =
            gap_ns <= tight_ns
                ? risk_from(sites, t, t->activities.kernel[launch], t->activities.kernel[other])
                : RISK_LOW;
        risk = MAX(risk, found);
    }
    return risk;
}
