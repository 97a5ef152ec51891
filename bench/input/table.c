#include "input/table.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/random.h"
#include "base/text.h"
#include "input/csv.h"

/* The shared memory holds the values, then the number of rows and of columns. */
typedef struct {
    uint64_t rows, columns;
} trailer;

static size_t value_bytes(const table *one) {
    return one->rows * one->columns * sizeof(double);
}

bool inputs_map(inputs *all, int descriptor, failure *why) {
    off_t end = lseek(descriptor, 0, SEEK_END);
    trailer shape;
    if (pread(descriptor, &shape, sizeof shape, end - (off_t)sizeof shape) != sizeof shape)
        return FAIL(why, "cannot reach the input: %s", strerror(errno));
    table *one = &all->tables[all->count];
    *one = (table){shape.rows, shape.columns, NULL};
    void *values = mmap(NULL, value_bytes(one), PROT_READ, MAP_SHARED, descriptor, 0);
    if (values == MAP_FAILED)
        return FAIL(why, "cannot map the input: %s", strerror(errno));
    one->values = values;
    all->descriptors[all->count++] = descriptor;
    return true;
}

static bool convert(FILE *from, const char *columns, int descriptor, csv_summary *summary, failure *why) {
    FILE *to = fdopen(dup(descriptor), "w");
    if (!to)
        return FAIL(why, "no memory for it: %s", strerror(errno));
    bool read = csv_read(from, columns, to, summary, why);
    trailer shape = {summary->rows, summary->columns};
    bool stored = fwrite(&shape, sizeof shape, 1, to) == 1 && !ferror(to);
    stored = fclose(to) == 0 && stored;
    return read && (stored || FAIL(why, "no memory for it: %s", strerror(errno)));
}

bool inputs_read(inputs *all, const char *file, const input_options *how, failure *why) {
    FILE *from = text_equal(file, "-") ? stdin : fopen(file, "re");
    if (!from)
        return FAIL(why, "cannot read %s: %s", file, strerror(errno));
    csv_summary summary = {0};
    int descriptor = memfd_create("gpusweep-input", MFD_CLOEXEC);
    bool read = convert(from, how->columns, descriptor, &summary, why) && inputs_map(all, descriptor, why);
    if (from != stdin)
        (void)fclose(from);
    if (!read) {
        close(descriptor);
        return failure_at(why, "%s", file);
    }
    const table *one = &all->tables[all->count - 1];
    all->hash = hash_bytes(random_at(all->hash, one->columns), one->values, value_bytes(one));
    notice("%s: %s rows, %s %s, %s%s%s", file, label_count(one->rows).text, label_count(one->columns).text,
           one->columns == 1 ? "column" : "columns", summary.header ? "with a header" : "no header",
           summary.left_out[0] ? "; left out: " : "", summary.left_out);
    return true;
}

void inputs_free(inputs *all) {
    for (unsigned i = 0; i < all->count; i++) {
        munmap((void *)all->tables[i].values, value_bytes(&all->tables[i]));
        close(all->descriptors[i]);
    }
    all->count = 0;
}
