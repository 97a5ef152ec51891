#include "input/grid.h"

#include <errno.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/text.h"

enum { BUFFER_BYTES = 128 << 10 };

static bool no_memory(failure *why) {
    return FAIL(why, "no memory for it: %s", strerror(errno));
}

bool grid_open(grid *made, uint64_t memory, failure *why) {
    int descriptor = memfd_create("gpusweep-input", MFD_CLOEXEC);
    *made = (grid){.memory = memory, .file = descriptor < 0 ? NULL : fdopen(descriptor, "w")};
    if (made->file) {
        /* Without a larger buffer it is only slower. */
        made->buffer = malloc(BUFFER_BYTES);
        (void)setvbuf(made->file, made->buffer, _IOFBF, BUFFER_BYTES);
        __fsetlocking(made->file, FSETLOCKING_BYCALLER);
        return true;
    }
    no_memory(why);
    if (descriptor >= 0)
        close(descriptor);
    return false;
}

void grid_close(grid *one) {
    if (one->values)
        munmap(one->values, one->rows * one->columns * sizeof(double));
    if (one->file)
        (void)fclose(one->file);
    free(one->buffer);
    *one = (grid){0};
}

bool grid_fits(const grid *one, double rows, double columns, failure *why) {
    double bytes = rows * columns * sizeof(double);
    return bytes <= (double)one->memory ||
           FAIL(why, "%.0f x %.0f values need %s of memory, and only %s is available", rows, columns,
                label_bytes(bytes).text, label_bytes((double)one->memory).text);
}

bool grid_append(grid *one, const double *row, failure *why) {
    if (++one->rows * one->columns * sizeof *row > one->memory)
        return FAIL(why, "its values need more than the %s of memory that is available",
                    label_bytes((double)one->memory).text);
    return fwrite(row, sizeof *row, one->columns, one->file) == one->columns || no_memory(why);
}

bool grid_clear(grid *one, failure *why) {
    one->rows = 0;
    return (fseeko(one->file, 0, SEEK_SET) == 0 && ftruncate(fileno(one->file), 0) == 0) || no_memory(why);
}

bool grid_allocate(grid *one, uint64_t rows, uint64_t columns, failure *why) {
    if (!rows || !columns)
        return FAIL(why, "the array is empty");
    if (!grid_fits(one, (double)rows, (double)columns, why))
        return false;
    size_t bytes = rows * columns * sizeof(double);
    if (ftruncate(fileno(one->file), (off_t)bytes) != 0)
        return no_memory(why);
    void *values = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fileno(one->file), 0);
    if (values == MAP_FAILED)
        return no_memory(why);
    one->values = values;
    one->rows = rows;
    one->columns = columns;
    return true;
}
