/* One backend on one device, as the supervisor sees it: it starts workers, outlives them, and says what happened. */
#pragma once

#include "devices/inventory.h"
#include "plan/plan.h"
#include "protocol/link.h"
#include "results/diagnosis.h"

typedef struct {
    const found_device *found;
    const inputs *inputs;
    kernel_list kernels; /* the options', in every language */
    settings settings;
    const char *const *wrapper; /* see link_start */
    worker_link link;
    double bytes_free_at_open;
    bool lost;
    const shared_place *data; /* the shared data set of the case that is being measured, or NULL */
    /* Where set, called once while the next case runs its exact passes. */
    void (*meanwhile)(void *context);
    void *meanwhile_context;
    double spent_s[PHASE_COUNT]; /* by its workers */
} target;

typedef struct {
    target *items;
    size_t count;
} target_list;

/* choice.c: applies --device and --backend, and each card's watchdog. Adds to the inventory's notes. */
bool targets_choose(const options *given, inventory *all, const inputs *data, target_list *chosen, failure *why);
void targets_free(target_list *chosen);

/* user_kernels.c: applies --kernel. It shows the compiler's messages, and fails where a kernel cannot run. */
bool targets_take_kernels(const options *given, inventory *all, target_list *chosen, failure *why);

/* False for the variant `user` where no --kernel is in its language, and for an optional variant that it lacks. */
bool target_runs(const target *on, const planned_case *planned);
/* A record of this case on this target, with no outcome yet. */
record target_record(const target *on, const bench_case *spec);

/* Makes sure that a worker has the device open. If none can, `result` says why. */
bool target_ready(target *on, record *result);
/* Waits for a reply. Without one, it diagnoses the worker's end into `result`, unless the run is interrupted. */
bool target_receive(target *on, double deadline, worker_reply *reply, record *result);
/* Copies a reply's record into `result`, and ends a worker that cannot go on. */
void target_accept(target *on, const worker_reply *reply, record *result);
/* Whether a worker has the device open, or now can. A failure has no consequences. */
bool target_try_open(target *on);
/* Ends its worker, if it has one. */
void target_stop(target *on);
/* After a fault: a fresh process must reach the device, or the status becomes `device-lost`. */
void target_recover(target *on, record *result);

/* One request that a record answers. False where the worker gave no reply. */
bool target_ask(target *on, const worker_request *request, worker_reply *reply, record *result);
/* Measures a case, whatever happens to the worker. False only if the run is interrupted. */
bool target_measure(target *on, const bench_case *spec, const settings *how, record *result);
/* A figure that only one vendor's cards can reach must not stand for the API alone: this adds the portable path's. */
bool target_add_portable(target *on, settings how, record *result);
