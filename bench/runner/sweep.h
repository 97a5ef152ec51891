/* `run`'s loop: every planned case on every target, within the suite's time budget. */
#pragma once

#include "options/plan.h"
#include "runner/campaign.h"

bool sweep_run(campaign *run, const plan *cases, failure *why);
