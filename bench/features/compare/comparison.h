/* Two runs, side by side. docs/comparing.md describes the outcome. */
#pragma once

#include "features/health/stored.h"
#include "features/limits/stored.h"
#include "report/forms/document.h"
#include "results/result_set.h"

enum { OLD, NEW, SIDES };

/* The most that a change of `time.method` moves the time of the same kernel, as measured on an H100: a share, and for
 * short kernels a fixed time as well. */
#define METHOD_CHANGE 0.03
#define METHOD_CHANGE_S 1.3e-6

typedef enum {
    CHANGE_SAME,
    CHANGE_SLOWER,
    CHANGE_FASTER,
    CHANGE_BROKEN,
    CHANGE_FIXED,
    CHANGE_LOWER,
    CHANGE_HIGHER,
    CHANGE_STATUS,
    CHANGE_SAME_FAULT,
    CHANGE_STALLED,   /* slower, by no more than other programs may have held the new run up */
    CHANGE_SCREENED,  /* the same status, and no two times that were measured in full */
    CHANGE_UNLIKE,    /* from here on, nothing was compared */
    CHANGE_NEVER_RAN, /* the same status, and it is that of a case that did not run */
    CHANGE_ONLY_OLD,
    CHANGE_ONLY_NEW,
    CHANGE_OF_PROBE, /* not listed: a search's probes count through its limit */
    CHANGE_KINDS,
} change_kind;

typedef enum { NOISE_GPU, NOISE_GPU_BY_HOST_CLOCK, NOISE_CPU, NOISE_KINDS } noise_kind;

/* A backend on a device of one run. */
typedef struct {
    const char *name; /* NULL where the run has nothing to stand for the other's device */
    uint32_t index;
    bool is_cpu;
    const run_device *about;   /* its entry in run.json, or NULL */
    const health_card *health; /* or NULL */
} device_side;

typedef struct {
    const char *backend;
    device_side sides[SIDES];
    bool regressed;
} device_pair;

typedef struct {
    const record *sides[SIDES]; /* one may be NULL */
    device_pair *device;
    const char *contender; /* the name by which a kernel of a race is paired, or "" */
    const char *unlike;    /* what makes their times or statuses say nothing about each other, or NULL */
    double stall_s[SIDES]; /* see `noise_stall_near` */
    interval ratio;        /* new over old; all 0 where there is none */
    /* The least ratio that noise would not explain: in this case alone, and with its neighbouring sizes; or 0. */
    double visible_alone, visible_in_company;
    change_kind change;
} case_pair;

typedef struct {
    const limit_result *sides[SIDES]; /* one may be NULL */
    device_pair *device;
    const char *unlike;
    change_kind change;
} limit_pair;

/* All cases of a device that share a clock. */
typedef struct {
    device_pair *device;
    size_t cases;
    clock_kind clock;
    interval ratio;
    change_kind change;
} case_group;

/* The smallest slowdowns that would have been regressions, as shares; 0 where there is nothing of the kind. The first
 * two are medians over the cases, and the third is that of the steadiest device. */
typedef struct {
    double one_case, several_sizes, device;
} sensitivity;

typedef struct {
    stored_run runs[SIDES];
    double threshold; /* a share */
    LIST(device_pair) devices;
    LIST(case_pair) cases; /* by device, series and size */
    LIST(case_group) together;
    LIST(limit_pair) limits;
    json_t *differences; /* an array of {what, old, new}, with the values as they were stored */
    sensitivity smallest_slowdown;
    size_t compared, regressions;
    size_t case_counts[CHANGE_KINDS], limit_counts[CHANGE_KINDS], group_counts[CHANGE_KINDS];
    bool method_changed; /* some pair was timed by two methods */
} comparison;

extern const char *const change_names[];

/* Of a pair of cases or limits, the new one, or else the old. */
#define LATEST(pair) ((pair)->sides[NEW] ? (pair)->sides[NEW] : (pair)->sides[OLD])

static inline bool change_is_regression(change_kind change) {
    return change == CHANGE_SLOWER || change == CHANGE_BROKEN || change == CHANGE_LOWER;
}

/* match.c: pairs the runs' devices, cases and limits, and finds the differences. False without memory. */
bool comparison_match(comparison *both);
/* Whether the new run was on other hardware. */
bool device_was_replaced(const device_pair *device);

/* outcome.c: gives each pair its change, and counts those. False without memory. */
bool comparison_judge(comparison *both);
/* Slower or faster by more than `threshold` (a share) and than noise, or else the same. */
change_kind change_of_speed(interval ratio, double threshold);
/* Whether the two times of the pair can be set against each other. */
bool pair_has_times(const case_pair *pair);

/* noise.c */
noise_kind noise_kind_of(const record *result);
/* The factor by which a whole machine may move between runs. */
double noise_drift(noise_kind noise);
/* How long other programs were seen to hold up the samples of this record of `run`, or of the cases around it. */
double noise_stall_near(const record_list *run, const record *result);
/* The factor by which such a stall may have lengthened this side's time, and which widens the pair's interval. */
double noise_stall_factor(const case_pair *pair, int side);
/* Gives each of a device's timed pairs its ratio, and `together` that of all of them. The pairs share their kind of
 * noise, and those of a series stand together. `comparisons` counts the intervals of all devices, which must hold at
 * once. False without memory. */
bool noise_judge(case_pair *const *pairs, size_t count, unsigned threads, size_t comparisons, interval *together);

/* section.c prints it for people, and gives what `compare --json` prints. */
void comparison_print(const comparison *both, document_format format);
json_t *comparison_to_json(const comparison *both);
