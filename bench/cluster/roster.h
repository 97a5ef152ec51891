/* expected.json: the nodes that a submission covers. Only it can show that a whole node never reported. */
#pragma once

#include "cluster/slurm.h"

extern const char roster_name[];

/* A node's `name`, `partition`, `state`, `gpus` and `tasks`. */
extern const field roster_node_fields[];

/* Applies --nodes and --gpus-per-node. With an `earlier` roster, only its nodes remain. */
bool roster_choose(const options *given, const json_t *earlier, node_list *nodes, failure *why);
json_t *roster_to_json(const options *given, const node_list *nodes);
