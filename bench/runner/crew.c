#include "runner/crew.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct crew_member {
    crew *team;
    size_t number;
    pthread_t thread;
    sem_t go;
};

static void await(sem_t *signal) {
    while (sem_wait(signal) != 0 && errno == EINTR)
        continue;
}

static void *serve(void *argument) {
    crew_member *self = argument;
    for (await(&self->go); !self->team->ending; await(&self->go)) {
        self->team->step(self->team->context, self->number);
        sem_post(&self->team->done);
    }
    return NULL;
}

bool crew_start(crew *team, size_t members, void (*step)(void *context, size_t member), void *context, failure *why) {
    *team = (crew){.step = step, .context = context, .others = calloc(members, sizeof *team->others)};
    sem_init(&team->done, 0, 0);
    if (!team->others)
        return FAIL(why, "out of memory");
    for (; team->other_count + 1 < members; team->other_count++) {
        crew_member *member = &team->others[team->other_count];
        *member = (crew_member){.team = team, .number = team->other_count + 1};
        sem_init(&member->go, 0, 0);
        int code = pthread_create(&member->thread, NULL, serve, member);
        if (code != 0)
            return FAIL(why, "cannot start a thread for each card: %s", strerror(code));
    }
    return true;
}

void crew_step(crew *team) {
    for (size_t i = 0; i < team->other_count; i++)
        sem_post(&team->others[i].go);
    team->step(team->context, 0);
    for (size_t i = 0; i < team->other_count; i++)
        await(&team->done);
}

void crew_end(crew *team) {
    team->ending = true;
    for (size_t i = 0; i < team->other_count; i++) {
        sem_post(&team->others[i].go);
        pthread_join(team->others[i].thread, NULL);
        sem_destroy(&team->others[i].go);
    }
    sem_destroy(&team->done);
    free(team->others);
}
