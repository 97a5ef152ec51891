/* Threads that do one step each, at the same time, as often as they are told to. */
#pragma once

#include <pthread.h>
#include <semaphore.h>

#include "base/failure.h"

typedef struct crew_member crew_member;

typedef struct {
    void (*step)(void *context, size_t member);
    void *context;
    crew_member *others; /* member 0 is the calling thread */
    size_t other_count;
    sem_t done;
    bool ending;
} crew;

/* End the crew also on failure. */
bool crew_start(crew *team, size_t members, void (*step)(void *context, size_t member), void *context, failure *why);
/* Returns when every member has done its step. */
void crew_step(crew *team);
/* The kernel kills a worker when the thread that started it ends, so stop the members' workers first. */
void crew_end(crew *team);
