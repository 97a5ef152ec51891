#include "features/health/checkup.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/process.h"
#include "devices/variables.h"
#include "features/health/baselines.h"
#include "features/health/probe.h"
#include "results/format.h"

enum { POLL_MICROSECONDS = 20000 };

/* The driver clears freed memory in the background, which would slow the short checks. So `memory` runs after them. */
static const health_check_kind order_alone[] = {
    CHECK_BANDWIDTH,  CHECK_LATENCY,     CHECK_COMPUTE_F32, CHECK_COMPUTE_F64, CHECK_MATRIX_F64, CHECK_MATRIX_TF32,
    CHECK_MATRIX_F16, CHECK_MATRIX_BF16, CHECK_MATRIX_F8,   CHECK_MATRIX_I8,   CHECK_LINK,       CHECK_MEMORY};

typedef struct {
    run_state *run;
    double load_s;
    checkup_list cards; /* the first of them are those of `health` */
    health_result *health;
    health_baselines baselines;
    failure *error;
} examination;

static const char *advice_after(const record *failed) {
    if (diagnosed_as(failed, CAUSE_DEVICE_LOST) || diagnosed_as(failed, CAUSE_NOT_RUN))
        return "Look for Xid lines in dmesg, check the card's power and cooling, and restart the machine.";
    if (diagnosed_as(failed, CAUSE_ECC) || diagnosed_as(failed, CAUSE_BUILD_MISMATCH))
        return failed->error.advice;
    if (status_is_fault(failed->status))
        return "Look for Xid lines in dmesg, update the driver, and run gpusweep health again. If it fails again, "
               "send the report to the card's vendor or your cloud's support.";
    if (failed->status == STATUS_OUT_OF_MEMORY)
        return "Free the memory, and run gpusweep health again.";
    if (failed->status == STATUS_TIMEOUT)
        return "Run gpusweep health again, without a display on the card.";
    return "Run gpusweep health through another backend, or with a newer driver.";
}

static void take_diagnosis(health_check *check, const record *failed) {
    const bool fault = status_is_fault(failed->status);
    check->outcome = fault ? HEALTH_FAIL : HEALTH_NOT_RUN;
    check->measured = 0;
    FORMAT(check->cause, "%s", failed->error.cause);
    FORMAT(check->reason, "%s", failed->error.message);
    if (fault && failed->error.call[0])
        APPEND(check->reason, " (from %s)", failed->error.call);
    FORMAT(check->advice, "%s", advice_after(failed));
}

/* ---- health.json ---- */

static void copy_readings(const checkup *state, health_card *card, health_check *checks) {
    *card = state->card;
    for (health_check_kind which = 0; which < CHECK_COUNT; which++) {
        checks[which] = state->checks[which];
        FORMAT(checks[which].name, "%s", health_check_names[which]);
        FORMAT(checks[which].device, "%s", card->device);
        checks[which].device_index = card->device_index;
    }
}

/* Every card is judged again, since it may be compared with one that has just finished. */
static bool save(const examination *exam) {
    health_result *health = exam->health;
    health_peers peers = {.published = exam->baselines.cards};
    bool listed = true;
    for (size_t i = 0; i < health->devices.count; i++) {
        const checkup *state = &exam->cards.items[i];
        copy_readings(state, &health->devices.items[i], &health->checks.items[i * CHECK_COUNT]);
        listed &= LIST_ADD(peers.together, (health_peer){&state->target->found->device, &state->card, health});
    }
    health->unfinished = false;
    health->verdict = HEALTH_UNCHECKED;
    for (size_t i = 0; i < health->devices.count; i++) {
        const checkup *state = &exam->cards.items[i];
        health_card *card = &health->devices.items[i];
        health_judge(&state->target->found->device, &peers, card, &health->checks.items[i * CHECK_COUNT],
                     state->pending);
        health->unfinished |= state->pending != 0;
        health->verdict = (health_verdict)gs_max(health->verdict, card->verdict);
    }
    free(peers.together.items);
    if (!listed)
        return FAIL(exam->error, "out of memory");
    return format_write(health_fields, health, exam->run->store.folder.text, health_form.name, exam->error);
}

static bool list_card(const examination *exam, checkup *state) {
    const found_device *found = state->target->found;
    state->pending = (1U << CHECK_COUNT) - 1;
    state->card.device_index = found->hardware;
    FORMAT(state->card.device, "%s", found->device.name);
    FORMAT(state->card.backend, "%s", found->backend);
    bool added = true;
    for (size_t i = 0; i < CHECK_COUNT; i++)
        added &= LIST_ADD(exam->health->checks, (health_check){.name = ""});
    if (!added || !LIST_ADD(exam->health->devices, state->card))
        return FAIL(exam->error, "out of memory");
    return save(exam);
}

/* ---- One check on one card. CHECK_COUNT asks only for the card's state, once it is idle ---- */

static health_check *check_of(checkup *state, health_check_kind which) {
    return which == CHECK_COUNT ? &state->opening : &state->checks[which];
}

/* A card in exclusive mode, or one that is full, refuses a second process. */
static void name_holders(checkup *state) {
    const device_details *details = &state->target->found->details;
    for (size_t i = 0; i < details->process_count; i++)
        JOIN(state->card.after.others, ", ", "process %" PRIu64, details->processes[i].pid);
}

/* Sends the call, unless the check cannot run. Then it has its reason at once. */
static void start_check(const examination *exam, checkup *state, health_check_kind which) {
    run_target *target = state->target;
    health_check *check = check_of(state, which);
    const bool only_reads = which == CHECK_ERRORS && target->link.pid;
    record outcome = {0};
    state->asked_at = clock_now();
    if (state->card.after.others[0] && !only_reads) {
        FORMAT(check->reason, "another process is computing on the card");
    } else if (which == order_alone[0] && state->opening.outcome != HEALTH_MEASURED) {
        *check = state->opening;
    } else if (target_ready(target, &outcome)) {
        const health_request request = {which, exam->load_s, target->settings.memory_limit};
        link_send(&target->link, &(worker_call){.type = &health_call, .request = &request});
    } else {
        take_diagnosis(check, &outcome);
        if (which == CHECK_COUNT)
            name_holders(state);
    }
}

/* Xids and other processes are kept once they have been seen. */
static void take_state(health_card *card, const card_state *now) {
    const card_state earlier = card->after;
    card->after = *now;
    FORMAT(card->after.xids, "%s%s", earlier.xids, now->xids);
    FORMAT(card->after.others, "%s", text_or(earlier.others, now->others));
}

/* The addresses of the two tests count through different allocations, so only the first test's flaws are listed. */
static void take_hot_memory(health_check *memory, health_check *hot) {
    memory->hot_bytes = hot->bytes;
    memory->checked += hot->checked;
    memory->wrong += hot->wrong;
    memory->wrong_hot = hot->wrong_hot;
    memory->wrong_after_pause = hot->wrong_after_pause;
    if (memory->flaws.count)
        return;
    free(memory->flaws.items);
    memory->flaws = hot->flaws;
    *hot = (health_check){0};
}

static void await_check(checkup *state, health_check_kind which) {
    run_target *target = state->target;
    health_reply reply = {.state = state->card.after};
    reply.state.xids[0] = '\0';
    record outcome = {0};
    const bool done = link_await(&target->link, &(worker_call){&health_call, .reply = &reply}, &outcome);
    if (!target->link.pid)
        target_recover(target, !done, &outcome);
    if (!reply.state.architecture[0])
        FORMAT(reply.state.architecture, "%s", target->found->device.architecture);
    take_state(&state->card, &reply.state);
    if (which == CHECK_LOAD)
        take_hot_memory(&state->checks[CHECK_MEMORY], &reply.memory);
    fields_free(health_check_fields, &reply.memory);
    health_check *check = check_of(state, which);
    *check = reply.check;
    check->outcome = HEALTH_MEASURED;
    if (!done)
        take_diagnosis(check, &outcome);
    if (reply.check.outcome == HEALTH_ABSENT && !(NEEDED_CHECKS >> which & 1))
        check->outcome = HEALTH_ABSENT;
}

static void end_turn(checkup *state, health_check_kind which) {
    health_check *check = check_of(state, which);
    check->elapsed_s = clock_now() - state->asked_at;
    state->card.elapsed_s += check->elapsed_s;
    if (!interrupted() || check->outcome != HEALTH_NOT_RUN)
        state->pending &= ~(1U << which);
}

/* ---- One check on a group of cards ---- */

/* The first of them to answer or to hang is taken first, so that an interruption loses nothing that was found. */
static checkup *next_to_await(checkup_list group, uint32_t running) {
    for (;;) {
        FOR_EACH (state, group) {
            const worker_link *link = &state->target->link;
            if (!link->awaited)
                continue;
            if (running == 1 || interrupted() || link_has_news(link) || clock_now() > link->page->hang_deadline)
                return state;
        }
        usleep(POLL_MICROSECONDS);
    }
}

static bool run_check(const examination *exam, checkup_list group, health_check_kind which) {
    if (interrupted())
        return true;
    uint32_t started = 0;
    FOR_EACH (state, group) {
        start_check(exam, state, which);
        if (state->target->link.awaited)
            started++;
        else
            end_turn(state, which);
    }
    if (!started)
        return save(exam);
    bool saved = true;
    for (uint32_t running = started; running; running--) {
        checkup *state = next_to_await(group, running);
        await_check(state, which);
        if (which == CHECK_LOAD)
            state->checks[which].cards_loaded = started;
        end_turn(state, which);
        saved &= save(exam);
    }
    return saved;
}

/* The checks before the load need a quiet machine, or at least a quiet bus. */
static bool check_alone(const examination *exam, checkup *state) {
    const checkup_list alone = {state, 1};
    /* A card that the run never reaches is listed too, or the verdict on the others would stand for it. */
    if (!list_card(exam, state))
        return false;
    if (interrupted())
        return true;
    notice("Checking the health of %s, with %s at full power.", state->card.device, label_seconds(exam->load_s).text);
    if (!run_check(exam, alone, CHECK_COUNT))
        return false;
    state->card.before = state->card.after;
    for (size_t turn = 0; turn < COUNT_OF(order_alone); turn++)
        if (!run_check(exam, alone, order_alone[turn]))
            return false;
    return true;
}

static bool check_group(const examination *exam, checkup_list group) {
    const double started = clock_now();
    FOR_EACH (state, group)
        if (!check_alone(exam, state))
            return false;
    if (!run_check(exam, group, CHECK_LOAD) || !run_check(exam, group, CHECK_ERRORS))
        return false;
    /* The cases that follow get the memory that the libraries hold, and the user's variables. */
    FOR_EACH (state, group)
        target_stop(state->target);
    run_info_add_phase(&exam->run->about, "health", clock_now() - started);
    return true;
}

bool checkups_run(run_state *run, checkup_list cards, double load_s, health_result *health, failure *error) {
    /* A worker that has compiled a kernel would count as another process. */
    FOR_EACH (target, run->targets)
        target_stop(target);
    examination exam = {run, load_s, cards, health, baselines_read(path_of_data("baselines").text), error};
    string_list variables = {0};
    bool done = variables_set_aside(&variables);
    if (!done)
        failure_set(error, "out of memory");
    const size_t together = run->options.devices.concurrent ? cards.count : 1;
    for (size_t first = 0; done && first < cards.count; first += together)
        done = check_group(&exam, (checkup_list){&cards.items[first], together});
    variables_restore(&variables);
    baselines_free(&exam.baselines);
    return done;
}
