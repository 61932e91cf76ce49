/* How the kernels of some steps were launched: with which grids and blocks, and by which calls. */
#pragma once

#include "../samples.h"

typedef struct launch_shapes launch_shapes;

launch_shapes *launch_shapes_new(const trace *t, const GArray *windows);
void launch_shapes_free(launch_shapes *shapes);

/* Whether one of the two kernels often has a shape that the other never has. If so, `shown`, unless
 * NULL, gets a telling shape of each, such as "132×1×1 / 384×1×1", to g_free(). */
bool launch_shapes_differ(launch_shapes *const shapes[SIDE_COUNT],
                          const uint32_t kernels[SIDE_COUNT], char *shown[SIDE_COUNT]);

/* Calls that queue device work, as weighted means over the windows. */
typedef struct launch_calls {
    double plain, graph;
} launch_calls;

launch_calls count_launch_calls(const trace *t, const GArray *windows);
