#include "results/diagnosis.h"

static const struct {
    const char *name;
    case_status status;
    const char *advice;
} causes[] = {
    [CAUSE_UNDECIDED] = {"undecided", STATUS_DEVICE_FAULT,
                         "The evidence does not decide the cause. Look the code up for the call that reported it, "
                         "and see whether it repeats in a replay with --repeat 10."},
    [CAUSE_UNSUPPORTED] = {"unsupported", STATUS_UNSUPPORTED,
                           "This device or build cannot run the case; the others can."},
    [CAUSE_DEVICE_MEMORY] = {"device-memory", STATUS_OUT_OF_MEMORY,
                             "The device's memory is too small or in use. Choose a smaller size or f32, or stop "
                             "other programs on the card."},
    [CAUSE_HOST_MEMORY] = {"host-memory", STATUS_OUT_OF_MEMORY,
                           "The host keeps a copy of every array, and lacks the memory for them. Choose a smaller "
                           "size, or give the job more memory."},
    [CAUSE_MEMORY_LIMIT] = {"emulated-memory-limit", STATUS_OUT_OF_MEMORY,
                            "A card with the memory given by --memory-limit could not hold this case."},
    [CAUSE_LARGEST_ALLOCATION] = {"largest-allocation", STATUS_OUT_OF_MEMORY,
                                  "One buffer is larger than the driver allows, however much memory is free. Split "
                                  "the array among several buffers."},
    [CAUSE_GRID_LIMIT] = {"grid-limit", STATUS_SIZE_LIMIT,
                          "The launch needs more blocks along one dimension than the device allows; memory is not "
                          "the cause. Use wider rows, a one-dimensional grid, or a loop in the kernel."},
    [CAUSE_ARGUMENT_32_BIT] = {"32-bit-argument", STATUS_SIZE_LIMIT,
                               "The library counts in 32 bits and would give a wrong answer without an error, so it "
                               "was not called. Split the call, or use a 64-bit interface."},
    [CAUSE_WATCHDOG] = {"watchdog", STATUS_TIMEOUT,
                        "The display driver's watchdog ended a long launch; it is no leak and no bad card. Split the "
                        "work with --slice 0.5, or use a card without a display. Only a new process can use the card "
                        "again."},
    [CAUSE_PROBABLE_WATCHDOG] = {"probable-watchdog", STATUS_TIMEOUT,
                                 "Probably the watchdog, under another name: the launch died after running long, and "
                                 "the same case passes when sliced. Split the work with --slice 0.5, or use a card "
                                 "without a display."},
    [CAUSE_EMULATED_WATCHDOG] = {"emulated-watchdog", STATUS_TIMEOUT,
                                 "A display driver with this limit would have ended the launch. Add --slice with a "
                                 "quarter of the limit to split the work into short launches."},
    [CAUSE_WATCHDOG_AVOIDED] = {"watchdog-avoided", STATUS_TIMEOUT,
                                "Even the smallest slice might freeze the display, so it was not launched. Give "
                                "--probe-watchdog to try it."},
    [CAUSE_TIME_LIMIT] = {"time-limit", STATUS_TIMEOUT,
                          "The case, with its checks, took longer than --timeout. Raise it, or choose a smaller size."},
    [CAUSE_LAUNCH_FAILURE] = {"launch-failure", STATUS_DEVICE_FAULT,
                              "The launch died, and the code does not say why: an illegal access, a watchdog and a "
                              "failing card all give it. A replay with --sanitize finds the first; Xid lines in "
                              "dmesg show the last."},
    [CAUSE_ILLEGAL_ADDRESS] = {"illegal-address", STATUS_DEVICE_FAULT,
                               "A kernel touched memory that it does not own. Launches are asynchronous, so the call "
                               "that reported it is not to blame. A replay with --sanitize names the kernel and line."},
    [CAUSE_ECC] = {"ecc", STATUS_DEVICE_FAULT,
                   "The card's memory had an error that ECC could not correct. See `nvidia-smi -q -d "
                   "ECC,ROW_REMAPPER`, and have the card serviced if it repeats."},
    [CAUSE_BUILD_MISMATCH] = {"build-mismatch", STATUS_UNSUPPORTED,
                              "The build does not match this card or driver; size has no part in it. Run `make "
                              "clean` and build on this machine, or update the driver."},
    [CAUSE_COMPILE] = {"compile", STATUS_UNSUPPORTED,
                       "The driver's compiler refused the kernel. Try --portable, and report the message."},
    [CAUSE_ROUNDING] = {"rounding", STATUS_IMPRECISE,
                        "This is rounding, not a fault: the kernel is right on exact data, and the error repeats. "
                        "The working precision has too few digits for these values or this long a sum; use f64, or "
                        "add in blocks."},
    [CAUSE_RANGE] = {"range", STATUS_IMPRECISE,
                     "This is overflow or underflow, not a fault: the kernel is right on exact data, but these "
                     "values leave the working precision's range. Scale the data, or use f64."},
    [CAUSE_WRONG_ANSWER] = {"wrong-answer", STATUS_WRONG,
                            "Rounding cannot explain this. If every run of `replay --repeat 20` has the error, suspect "
                            "the kernel, library or compiler. If it comes and goes, suspect a race or the card."},
    [CAUSE_CANCELLED] =
        {"rounding", STATUS_IMPRECISE,
         "This is rounding, not a fault: the output has cancelled to near zero, and its error is within "
         "the bound of the values around it. Set the array's `absolute` in `expect` to allow it."},
    [CAUSE_SMALL_ERROR] =
        {"wrong-answer", STATUS_WRONG,
         "The error is past the bound, but small. Look for cancellation, where a formula subtracts "
         "large values that are nearly equal; for a narrower type or an approximate function; and for "
         "a lost term. If this much rounding is acceptable, set `ulp`, `absolute` or `sum_type` in `expect`."},
    [CAUSE_LARGE_ERROR] =
        {"wrong-answer", STATUS_WRONG,
         "The error is large. If every run of `replay --repeat 20` has it, suspect an index, a bound, an initial value "
         "or the launch shape, or else overflow or cancellation in the formula. If it comes and goes, suspect a race."},
    [CAUSE_LEFT_RUNNING] = {"left-running", STATUS_WRONG,
                            "Have the host function wait for every thread that it starts. Work that goes on after it "
                            "has returned would not be in its time."},
    [CAUSE_CRASH] = {"crash", STATUS_CRASH,
                     "The worker process died, and a fresh one reaches the device. Suspect the driver or library; "
                     "after SIGKILL, suspect the system's out-of-memory killer."},
    [CAUSE_HANG] = {"hang", STATUS_HANG,
                    "The case stopped answering, but a fresh process reaches the device, so the card is not lost. If "
                    "it is only very slow, allow it more time with --timeout."},
    [CAUSE_DEVICE_LOST] = {"device-lost", STATUS_DEVICE_LOST,
                           "A fresh process cannot reach the device. Look for Xid lines in dmesg (79: it fell off "
                           "the bus), check its power and cooling, and have it reset or the machine restarted. "
                           "--resume then runs the rest."},
    [CAUSE_NOT_RUN] = {"not-run", STATUS_NOT_RUN, "Repeat the command with --resume once the device is back."},
    [CAUSE_WORKLOAD] = {"workload", STATUS_NOT_RUN,
                        "The fault is in the workload's C file, not in the kernel or the card. If its reference is "
                        "only slow, allow it more time with --timeout."},
    [CAUSE_BUDGET] = {"budget", STATUS_SKIPPED, "Name the size with --axis to run it whatever it takes."},
    [CAUSE_SANITIZER] = {"sanitizer", STATUS_DEVICE_FAULT,
                         "The fault is in the kernel, not in the card, even where the output happens to be right. The "
                         "tool's log, beside the results, has the threads and addresses."},
    [CAUSE_UNSANITIZED] = {"sanitizer-unfinished", STATUS_NOT_RUN,
                           "The output was right, but the case is not known to be clean. Choose a small, odd size "
                           "with --axis, or allow the tool more time with --timeout."},
};

/* In place of advice that would blame the driver or the card. */
static const char *const advice_for_users_kernel[] = {
    [CAUSE_COMPILE] = "The compiler refused your kernel.",
    [CAUSE_ARGUMENT_32_BIT] =
        "The kernel would get another number, so it was not launched. Give the argument a wider type.",
    [CAUSE_GRID_LIMIT] =
        ("The launch needs more blocks along one dimension than the device allows. Give each block more "
         "with --tile, or fix their number with --grid, and loop in the kernel."),
    [CAUSE_WRONG_ANSWER] = ("Rounding cannot explain this. If every run of `replay --repeat 20` has the error, suspect "
                            "an index, a bound or the launch shape. If it comes and goes, suspect a race."),
    [CAUSE_CRASH] =
        ("The worker process died. Where the device is the CPU, that is how your kernel's access far outside "
         "an array shows."),
    [CAUSE_TIME_LIMIT] = ("The case, with its checks, took longer than --timeout. If a slightly smaller size is quick, "
                          "look for an endless loop. Otherwise raise the limit."),
    [CAUSE_HANG] = ("Your kernel did not end: look for an endless loop, or a barrier that some threads skip. If it is "
                    "only very slow, allow it more time with --timeout."),
};

cause cause_of_backend(gs_cause reported) {
    if (reported == GS_CAUSE_SIGNATURE)
        return CAUSE_COMPILE;
    /* GS_CAUSE_NO_DEVICE is undecided, since only a fresh process can tell whether the device is lost. */
    return (unsigned)reported <= GS_CAUSE_COMPILE ? (cause)reported : CAUSE_UNDECIDED;
}

void diagnose(record *result, cause found) {
    result->status = causes[found].status;
    FORMAT(result->error.cause, "%s", causes[found].name);
    bool own =
        result->spec.role == ROLE_USER && found < COUNT_OF(advice_for_users_kernel) && advice_for_users_kernel[found];
    FORMAT(result->error.advice, "%s", own ? advice_for_users_kernel[found] : causes[found].advice);
}

bool diagnosed_as(const record *result, cause found) {
    return text_equal(result->error.cause, causes[found].name);
}
