/* The data flow between the layers of one backend. */
#pragma once

#include "perfdeck/model/engine.h"

/* Fills the graph and every row's position. */
void engine_graph_build(engine_backend *backend);
void engine_graph_clear(engine_graph *graph);
