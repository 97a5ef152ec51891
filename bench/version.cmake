# Writes version.c from SOURCE, VERSION and BUILD. Stored results do not make a checkout "modified".
execute_process(COMMAND git rev-parse --short=12 HEAD WORKING_DIRECTORY "${SOURCE}" OUTPUT_VARIABLE revision
                RESULT_VARIABLE failed OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
execute_process(COMMAND git status --porcelain --untracked-files=no -- . :!results WORKING_DIRECTORY "${SOURCE}"
                OUTPUT_VARIABLE changes ERROR_QUIET)
if(DEFINED ENV{GPUSWEEP_REVISION}) # for a copy of the source without its history
  set(revision "$ENV{GPUSWEEP_REVISION}")
elseif(failed)
  set(revision unknown)
elseif(changes)
  string(APPEND revision -modified)
endif()
file(CONFIGURE OUTPUT version.c ESCAPE_QUOTES CONTENT [[
#include "base/version.h"
const char gpusweep_version[] = "@VERSION@", gpusweep_revision[] = "@revision@", gpusweep_build[] = "@BUILD@";
]])
