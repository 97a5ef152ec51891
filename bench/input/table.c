/* Reads a table of any format into memory that workers can map. */
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio_ext.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/host.h"
#include "base/random.h"
#include "input/reading.h"

enum { BUFFER_BYTES = 128 << 10 };

static bool no_memory(failure *error) {
    return FAIL(error, "no memory for it: %s", strerror(errno));
}

bool grid_open(grid *matrix, size_t memory, failure *error) {
    *matrix = (grid){.memory = memory, .file = fdopen(memfd_create("gpusweep-input", MFD_CLOEXEC), "w")};
    if (!matrix->file)
        return no_memory(error);
    matrix->buffer = malloc(BUFFER_BYTES); /* without it, writing is only slower */
    (void)setvbuf(matrix->file, matrix->buffer, _IOFBF, BUFFER_BYTES);
    __fsetlocking(matrix->file, FSETLOCKING_BYCALLER);
    return true;
}

void grid_close(grid *matrix) {
    if (matrix->values)
        munmap(matrix->values, matrix->rows * matrix->columns * sizeof(double));
    if (matrix->file)
        (void)fclose(matrix->file);
    free(matrix->buffer);
    *matrix = (grid){0};
}

bool grid_fits(const grid *matrix, double rows, double columns, failure *error) {
    double bytes = rows * columns * sizeof(double);
    if (bytes > (double)matrix->memory)
        return FAIL(error, "%.0f x %.0f values need %s of memory, and only %s is available", rows, columns,
                    label_bytes(bytes).text, label_bytes((double)matrix->memory).text);
    return true;
}

bool grid_append(grid *matrix, const double *row, failure *error) {
    matrix->rows++;
    if (matrix->rows * matrix->columns * sizeof *row > matrix->memory)
        return FAIL(error, "its values need more than the %s of memory that is available",
                    label_bytes((double)matrix->memory).text);
    if (fwrite(row, sizeof *row, matrix->columns, matrix->file) != matrix->columns)
        return no_memory(error);
    return true;
}

bool grid_allocate(grid *matrix, size_t rows, size_t columns, failure *error) {
    if (!rows || !columns)
        return FAIL(error, "the array is empty");
    if (!grid_fits(matrix, (double)rows, (double)columns, error))
        return false;
    size_t bytes = rows * columns * sizeof(double);
    if (ftruncate(fileno(matrix->file), (off_t)bytes) != 0)
        return no_memory(error);
    void *values = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fileno(matrix->file), 0);
    if (values == MAP_FAILED)
        return no_memory(error);
    matrix->values = values;
    matrix->rows = rows;
    matrix->columns = columns;
    return true;
}

static bool read_by_content(reading *input, failure *error) {
    if (STREAM_STARTS(input->from, "\x93NUMPY"))
        return npy_read(input, error);
    /* The banner counts anywhere near the top, or a stray first line would turn the entries into a table. */
    char head[STREAM_HEAD_BYTES];
    FORMAT(head, "%.*s", (int)stream_held(input->from), input->from->at);
    if (strcasestr(head, "%MatrixMarket"))
        return matrix_market_read(input, error);
    return csv_read(input, error);
}

bool reading_run(reading *input, int descriptor, const input_options *options, size_t memory, failure *error) {
    *input = (reading){0};
    if (!choices_parse(options, &input->choices, error) || !grid_open(&input->values, memory, error))
        return false;
    bool read = stream_open(&input->from, descriptor, error) && read_by_content(input, error);
    stream_close(input->from);
    if (read && !input->values.rows)
        return FAIL(error, "no row is left; left out: %s", input->left_out);
    return read;
}

void reading_leave_out(reading *input, size_t count, const char *noun, const char *rest) {
    if (count)
        JOIN(input->left_out, ", ", "%s%s", label_counted(count, noun).text, rest);
}

static size_t value_bytes(const table *mapped) {
    return mapped->rows * mapped->columns * sizeof(double);
}

/* The shared memory holds the values, and then a `table` that gives their shape. */
bool inputs_map(inputs *all, int descriptor, failure *error) {
    table *mapped = &all->tables[all->count];
    off_t end_of_values = lseek(descriptor, -(off_t)sizeof *mapped, SEEK_END);
    if (pread(descriptor, mapped, sizeof *mapped, end_of_values) != sizeof *mapped)
        return FAIL(error, "cannot reach the input: %s", strerror(errno));
    void *values = mmap(NULL, value_bytes(mapped), PROT_READ, MAP_SHARED, descriptor, 0);
    if (values == MAP_FAILED)
        return FAIL(error, "cannot map the input: %s", strerror(errno));
    mapped->values = values;
    all->descriptors[all->count++] = descriptor;
    return true;
}

/* A tenth of the free memory stays for everything else. Shared memory also counts as a file, and is mapped whole. */
static size_t memory_for_input(void) {
    struct rlimit mapped = {RLIM_INFINITY, RLIM_INFINITY}, written = mapped;
    getrlimit(RLIMIT_AS, &mapped);
    getrlimit(RLIMIT_FSIZE, &written);
    uint64_t most_written = gs_max(written.rlim_cur, sizeof(table)) - sizeof(table);
    return gs_min(host_memory_available() / 10 * 9, gs_min(mapped.rlim_cur, most_written));
}

/* Closes the grid first, so that the values are never mapped twice. */
static bool share_values(inputs *all, grid *values, failure *error) {
    table shape = {values->rows, values->columns, NULL};
    if (fseeko(values->file, 0, SEEK_END) != 0 || fwrite(&shape, sizeof shape, 1, values->file) != 1 ||
        fflush(values->file) != 0)
        return no_memory(error);
    int descriptor = fcntl(fileno(values->file), F_DUPFD_CLOEXEC, 0);
    grid_close(values);
    if (inputs_map(all, descriptor, error))
        return true;
    close(descriptor);
    return false;
}

static double largest_size(const table *values) {
    const uint64_t count = values->rows * values->columns;
    double largest = 0;
#pragma omp simd reduction(max : largest)
    for (uint64_t i = 0; i < count; i++)
        largest = fabs(values->values[i]) > largest ? fabs(values->values[i]) : largest;
    return largest;
}

bool inputs_read(inputs *all, const char *file, const input_options *options, failure *error) {
    int from = text_equal(file, "-") ? dup(STDIN_FILENO) : open(file, O_RDONLY | O_CLOEXEC);
    if (from < 0)
        return FAIL(error, "cannot read %s: %s", file, strerror(errno));
    reading input;
    input_options named = *options;
    named.file = file;
    bool read = reading_run(&input, from, &named, memory_for_input(), error) && share_values(all, &input.values, error);
    grid_close(&input.values);
    close(from);
    if (!read)
        return failure_at(error, "%s", file);
    const table *mapped = &all->tables[all->count - 1];
    all->largest[all->count - 1] = largest_size(mapped);
    all->hash = hash_bytes(gs_random(all->hash, mapped->columns), mapped->values, value_bytes(mapped));
    notice("%s: %s, %s, %s%s%s%s", file, label_counted(mapped->rows, "row").text,
           label_counted(mapped->columns, "column").text, input.form, input.left_out[0] ? "; left out: " : "",
           input.left_out, input.notes);
    return true;
}

void inputs_free(inputs *all) {
    for (unsigned i = 0; i < all->count; i++) {
        munmap((void *)all->tables[i].values, value_bytes(&all->tables[i]));
        close(all->descriptors[i]);
    }
    all->count = 0;
}
