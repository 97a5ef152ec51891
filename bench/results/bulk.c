#include "results/bulk.h"

#include <string.h>
#include <sys/stat.h>

#include "base/host.h"
#include "base/list.h"

/* A shorter file loads in under half a second anyway. */
enum { LEAST_BYTES = 8 << 20, MOST_THREADS = 8 };

static char *read_long_file(const char *file, size_t *bytes) {
    FILE *stream = fopen(file, "re");
    if (!stream)
        return NULL;
    struct stat status;
    *bytes = fstat(fileno(stream), &status) == 0 ? (size_t)status.st_size : 0;
    char *text = *bytes >= LEAST_BYTES ? malloc(*bytes) : NULL;
    if (text && fread(text, 1, *bytes, stream) != *bytes) {
        free(text);
        text = NULL;
    }
    (void)fclose(stream);
    return text;
}

/* Where each line starts, and after them where the last one ends. */
static size_t *find_lines(const char *text, size_t bytes, size_t *count) {
    size_t *starts = NULL;
    for (size_t at = 0;; ++*count) {
        size_t *grown = list_grow(starts, *count, sizeof *starts);
        if (!grown) {
            free(starts);
            return NULL;
        }
        (starts = grown)[*count] = at;
        if (at == bytes)
            return starts;
        const char *end = memchr(text + at, '\n', bytes - at);
        at = end ? (size_t)(end - text) + 1 : bytes;
    }
}

bool records_read_in_bulk(const char *file, record_list *records) {
    size_t bytes = 0, count = 0, capacity = 1;
    char *text = records->items ? NULL : read_long_file(file, &bytes);
    size_t *starts = text ? find_lines(text, bytes, &count) : NULL;
    while (capacity < count) /* as list_grow expects it */
        capacity *= 2;
    record *items = starts ? reallocarray(NULL, capacity, sizeof *items) : NULL;
    bool whole = items;
    if (items) {
        json_object_seed(0);
#pragma omp parallel for num_threads((int)gs_min(host_threads(), MOST_THREADS)) reduction(&& : whole)
        for (size_t i = 0; i < count; i++) {
            json_t *line = whole ? json_loadb(text + starts[i], starts[i + 1] - starts[i], 0, NULL) : NULL;
            failure why;
            whole = line && record_from_json(line, &items[i], &why);
            json_decref(line);
        }
    }
    if (whole)
        *records = (record_list){items, count};
    else
        free(items);
    free(starts);
    free(text);
    return whole;
}
