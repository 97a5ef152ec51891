#include "commands/commands.h"
#include "runner/sweep.h"

int command_run(const options *given) {
    campaign run;
    plan cases = {0};
    failure why;
    bool went_well = campaign_begin(&run, given, &why) && plan_make(given, &run.inputs, true, &cases, &why) &&
                     campaign_find_devices(&run, &why) && campaign_open(&run, plan_hash(&cases), &why) &&
                     sweep_run(&run, &cases, &why);
    plan_free(&cases);
    return campaign_finish(&run, went_well, &why);
}
