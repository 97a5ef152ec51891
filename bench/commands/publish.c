#include "commands/commands.h"

int command_publish(const options *given) {
    notice("gpusweep: %s is not built yet", given->command);
    return EXIT_USAGE;
}
