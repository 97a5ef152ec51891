#include "report/gnuplot.h"

#include <errno.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/files.h"
#include "base/process.h"
#include "base/random.h"

static const double longest_plot_s = 120;

bool gnuplot_exists(void) {
    return program_exists("gnuplot") || path_exists(path_of_local_tool("gnuplot").text);
}

bool plot_begin(plot *figure, const char *name, int width, int height, failure *why) {
    *figure = (plot){0};
    FORMAT(figure->name.text, "%s", name);
    figure->script = fdopen(memfd_create("gpusweep-plot", MFD_CLOEXEC), "w+");
    if (!figure->script)
        return FAIL(why, "cannot prepare a plot: %s", strerror(errno));
    put(figure->script,
        "set encoding utf8\n"
        "set terminal svg size %d,%d dynamic noenhanced font 'sans-serif,12' background '#ffffff'\n"
        "set border 3 linecolor '#555555'\n"
        "set tics nomirror out scale 0.6,0.3\n"
        "set grid linetype 1 linecolor '#e4e4e4'\n",
        width, height);
    return true;
}

/* gnuplot writes to memory, since it does not notice a full disk. */
static bool copy_picture(int picture, const char *folder, const char *name, failure *why) {
    draft file;
    if (!folder_make(folder, why) || !draft_open(&file, folder, name, why))
        return false;
    char block[1 << 14];
    off_t at = 0;
    for (ssize_t length; (length = pread(picture, block, sizeof block, at)) > 0; at += length)
        (void)fwrite(block, 1, (size_t)length, file.stream);
    return draft_commit(&file, why);
}

bool plot_finish(plot *figure, const char *folder, findings *all, failure *why) {
    int picture = memfd_create("gpusweep-picture", MFD_CLOEXEC);
    pid_t child = 0;
    rewind(figure->script);
    path program = program_exists("gnuplot") ? (path){"gnuplot"} : path_of_local_tool("gnuplot");
    /* Default settings: a user's own start-up file would change the picture. */
    process_request request = {.arguments = (const char *const[]){program.text, "--default-settings", NULL},
                               .descriptors = {fileno(figure->script), picture, STDERR_FILENO},
                               .descriptor_count = 3};
    bool done = process_start(&request, &child, why);
    if (done && process_end(child, longest_plot_s) != 0)
        notice("note: gnuplot could not draw %s", figure->name.text);
    else if (done && (done = copy_picture(picture, path_join(folder, figure->beside_report ? "." : "plots").text,
                                          figure->name.text, why)))
        json_array_append_new(all->plots, json_string(figure->name.text));
    (void)fclose(figure->script);
    close(picture);
    return done;
}

quoted_text quoted(const char *format, ...) {
    char text[500];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    text_clean(text); /* a newline would end the string, and start a command */
    quoted_text result = {"'"};
    /* Backticks, macros and escapes act before the line is parsed, and a label's own \n after; keep them all out. */
    for (const char *at = text; *at; at++)
        APPEND(result.text, *at == '\'' ? "'%c" : "%c", *at == '`' ? '"' : *at == '\\' ? '/' : *at);
    APPEND(result.text, "'");
    return result;
}

/* From Okabe and Ito's palette, which readers with colour blindness can tell apart. */
const char *backend_colour(const char *backend) {
    static const char *const known[] = {"cuda", "opencl", "cpu", NULL};
    static const char *const colours[] = {"#009e73", "#d55e00", "#0072b2", "#cc79a7", "#e69f00", "#56b4e9"};
    int position = text_find(known, backend);
    return colours[position >= 0 ? (size_t)position : 3 + hash_bytes(0, backend, strlen(backend)) % 3];
}
