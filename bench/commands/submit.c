#include "commands/commands.h"

int command_submit(const options *given) {
    notice("gpusweep: %s is not built yet", given->command);
    return EXIT_USAGE;
}
