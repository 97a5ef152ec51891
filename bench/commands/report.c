#include "report/report.h"

#include <sys/stat.h>

#include "commands/commands.h"

static bool same_folder(const char *a, const char *b) {
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* A folder's own report may be made again; any other would replace something. */
static bool check_destination(const options *given, const char *out, failure *why) {
    if (given->operands.count == 1 && same_folder(out, given->operands.items[0]))
        return true;
    if (!given->out && given->operands.count > 1)
        return FAIL(why, "a report on several folders needs --out");
    return !folder_holds_results(out) || FAIL(why, "%s already holds results or a report; choose another --out", out);
}

int command_report(const options *given) {
    const char *out = given->out ? given->out : given->operands.items[0];
    failure why;
    if (check_destination(given, out, &why) && report_make(given->operands.items, given->operands.count, out, &why))
        return EXIT_CLEAN;
    return usage_error(&why);
}
