#include "commands/commands.h"

int command_compare(const options *given) {
    notice("gpusweep: %s is not built yet", given->command);
    return EXIT_USAGE;
}
