/* The outcome of one case on one device: a line of results.jsonl. docs/results.md describes each field. */
#pragma once

#include "base/fields.h"
#include "base/text.h"
#include "results/case.h"

enum { RESULT_FORMAT = 1, MAX_SAMPLES = 100 };
enum { TIMING_METHOD = 2 }; /* docs/method.md has the versions; a record without one is of the first */

typedef enum {
    STATUS_OK,
    STATUS_IMPRECISE,
    STATUS_TIMEOUT,
    STATUS_OUT_OF_MEMORY,
    STATUS_SIZE_LIMIT,
    STATUS_UNSUPPORTED,
    STATUS_SKIPPED,
    STATUS_WRONG,
    STATUS_DEVICE_FAULT,
    STATUS_DEVICE_LOST,
    STATUS_CRASH,
    STATUS_HANG,
    STATUS_NOT_RUN,
    STATUS_COUNT,
} case_status;

typedef enum {
    MARK_SLICED,
    MARK_SAMPLED,
    MARK_THROTTLED,
    MARK_WATCHDOG,
    MARK_MEMORY_LIMIT,
    MARK_ABOVE_PEAK,
    MARK_PROBE,
    MARK_VENDOR_ONLY,
    MARK_CONCURRENT,
    MARK_SPARSE,
    MARK_NO_EXACT_DATA,
    MARK_UNSLICEABLE,
    MARK_FINALIST,
    MARK_SCREENED,
    MARK_EDGE,
    MARK_COUNT,
} mark;

/* Why a record's time enters no ratio, ranking or publication. */
typedef enum { TIME_SOUND, TIME_NOT_POSITIVE, TIME_ABOVE_PEAK, TIME_REPEATED } time_flaw;

typedef enum { TIMED_BY_DEVICE, TIMED_BY_HOST } clock_kind;
typedef enum { CACHE_COLD, CACHE_WARM } cache_state;

typedef struct {
    double median_s, spread, rate, share_of_ceiling, launches_per_s;
    double end_to_end_s, upload_s, download_s;
    double compile_s, first_call_s, longest_launch_s;
    double portable_s; /* beside a path that only one vendor runs: the median of the portable one */
    double busy_s;     /* all of the case's launches, checks included */
    /* One of many calls in a row, as a program makes them: with the data on the device, and with its transfers from
     * and to pinned or ordinary memory. */
    double call_s, call_pinned_s, call_ordinary_s;
    clock_kind clock;
    cache_state cache;
    bool pinned;
    bool overlapped; /* end to end, the upload ran beside the work */
    uint32_t method;
    uint32_t pieces, dropped;
    uint32_t sample_count;
    double samples_s[MAX_SAMPLES];
} timing;

typedef struct {
    double checksum, error_ratio, exact_coverage;
    uint64_t checked, outputs;
    uint64_t shortest_seen_loss; /* the shortest run of lost elements that the exact passes are sure to show */
    uint32_t exact_passes;
    bool inputs_varied; /* every sample had inputs of its own */
} check_result;

typedef struct {
    char cause[24], phase[16], call[64], launch[200];
    int64_t code;
    char message[512], advice[400];
    double elapsed_s, bytes_asked, bytes_free;
} case_error;

typedef struct {
    double clock_mhz, memory_clock_mhz, temperature_c, power_w, energy_j;
    char throttle[80];
    uint64_t ecc_corrected, ecc_uncorrected; /* new during the case */
    uint32_t xid;
} sensor_readings;

typedef struct {
    char hash[20];
    uint64_t rows, columns;
} input_identity;

typedef struct {
    char name[128], hash[20];
    char defines[256], shape[112]; /* "A=1 B", and "--block 256 --tile 1024" */
    char entry[128];               /* the first entry point */
    char contender[160];           /* in a race of several --kernel, its name there: "k.cu:sgemm<128>" */
    char setting[368];             /* all that tells it from its rivals: that name, and "A=1 block=256" under --tune */
    bool host;                     /* it is a host function */
} kernel_identity;

static inline const char *kernel_option_of(const kernel_identity *kernel) {
    return kernel->host ? "--host" : "--kernel";
}

typedef struct record {
    bench_case spec;
    char backend[32], device[128], path[64];
    char replay[112];      /* a failure's replay file, within the results folder */
    uint32_t device_index; /* as `gpusweep devices` numbers them */

    gs_device_kind device_kind;
    case_status status;
    unsigned marks;
    bool headline;
    double wall_s;
    timing time;
    check_result check;
    case_error error;
    sensor_readings sensors;
    input_identity input;
    kernel_identity kernel;

    /* Not stored. */
    uint32_t line;                                      /* in its file */
    uint32_t run;                                       /* in a report on several folders, which of them */
    bool repeated;                                      /* an earlier line times the same case, kernel and setting */
    bool on_host;                                       /* see `device_is_host` */
    const struct record *next_in_case, *next_in_series; /* see `result_set` */
} record;

typedef LIST(record) record_list;

extern const char *const status_names[], *const mark_names[], *const device_kind_names[], *const cache_names[];
extern const char *const time_flaw_words[];
extern const field kernel_fields[];

static inline bool status_is_fault(case_status status) {
    return status >= STATUS_WRONG && status <= STATUS_HANG;
}

static inline bool status_is_timed(case_status status) {
    return status <= STATUS_IMPRECISE;
}

/* The case ran, or tried to, and met a limit or a fault that may depend on its size. */
static inline bool status_is_failure(case_status status) {
    return status != STATUS_OK && status != STATUS_SKIPPED && status != STATUS_UNSUPPORTED && status != STATUS_NOT_RUN;
}

/* The case ran out of time, of memory, or of room in a launch. */
static inline bool status_is_limit(case_status status) {
    return status >= STATUS_TIMEOUT && status <= STATUS_SIZE_LIMIT;
}

static inline bool record_has_mark(const record *result, mark which) {
    return result->marks >> which & 1;
}

static inline bool record_on_cpu(const record *result) {
    return result->device_kind == GS_DEVICE_CPU;
}

time_flaw record_time_flaw(const record *result);

/* Its time may be shown as a result. The few samples that screen a setting of --tune only choose the finalists. */
static inline bool record_has_time(const record *result) {
    return status_is_timed(result->status) && record_time_flaw(result) == TIME_SOUND &&
           !record_has_mark(result, MARK_SCREENED);
}

/* A search for a limit chose its size, and took a single sample. */
static inline bool record_is_from_search(const record *result) {
    return record_has_mark(result, MARK_PROBE) || record_has_mark(result, MARK_EDGE);
}

/* Its time may be set against another's, as a search's single sample may not. */
static inline bool record_is_comparable(const record *result) {
    return record_has_time(result) && !record_is_from_search(result);
}

/* It passed, and its time may be ranked against others. */
static inline bool record_can_win(const record *result) {
    return result->status == STATUS_OK && record_is_comparable(result);
}

/* The standard error of the median as a share of it, which for n normal samples is 1.25 sigma / sqrt(n). */
double timing_error(const timing *time);

/* What a series is called: its variant, or in a race its contender. */
static inline const char *record_series_name(const record *result) {
    return text_or(result->kernel.contender, result->spec.variant);
}

/* What tells it from its rivals at one size: its contender and its setting of --tune, or else its variant. */
static inline const char *record_entrant_name(const record *result) {
    return text_or(result->kernel.setting, result->spec.variant);
}

bool record_same_target(const record *a, const record *b); /* backend and device */
label record_marks(const record *result);                  /* "sliced, throttled" */
sentence record_label(const record *result); /* "saxpy user f32 n=100", and under --tune " with UNROLL=4" */

json_t *record_to_json(const record *result);
/* Refuses a later format, and a record that contradicts itself. An earlier release's object is upgraded in place. */
bool record_from_json(json_t *object, record *result, failure *error);

bool records_add(record_list *list, const record *result, failure *error);
void records_free(record_list *list);
