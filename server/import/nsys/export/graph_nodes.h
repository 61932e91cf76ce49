/* Where the program recorded each node of a CUDA graph. */
#pragma once

#include "capture.h"

typedef struct graph_nodes graph_nodes;

graph_nodes *graph_nodes_read(capture *c, GError **err);
void graph_nodes_free(graph_nodes *nodes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(graph_nodes, graph_nodes_free)

/* Sets the node of `launch` and, unless the graph is older than the capture, its capture site. */
void graph_nodes_locate(const graph_nodes *nodes, int64_t global_pid, int64_t node,
                        trace_launch *launch);
