/* Defined in a file that the build writes. */
#pragma once

extern const char gpusweep_version[], gpusweep_revision[], gpusweep_build[];
