#include "commands/commands.h"
#include "publish/publication.h"

int command_publish(const options *given) {
    const char *into = given->into ? given->into : "results";
    path filed;
    failure why;
    if (!run_publish(given->operands.items[0], into, given->replace, &filed, &why))
        return usage_error(&why);
    text_clean(filed.text);
    put(stdout, "%s\n", filed.text);
    notice("Published, and rebuilt README.md and index.html in %s. Read the run's report.md before you share it.",
           into);
    return EXIT_CLEAN;
}
