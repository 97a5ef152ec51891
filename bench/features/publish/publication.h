/* From a results folder to its place under results/. */
#pragma once

#include "commands/command.h"
#include "results/result_set.h"

typedef struct {
    json_t *stand_ins;                 /* each private text, with what takes its place */
    json_t *public_words, *run_words;  /* sets in lower case: ours and the makers', and those in the run's terms */
    const char *terms, *process_names; /* from the stored form of the file at hand, or NULL */
    bool knows_names; /* the run has noted those of its machine and its user, or has lost them already */
} privacy;

/* privacy.c. This starts with the names of this machine and its user. */
privacy privacy_begin(void);
void privacy_end(privacy *hidden);

/* Hides a file's path, its folder and its name. */
void privacy_hide_file(privacy *hidden, const char *file, const char *stand_in);
/* Finds the private names in a stored value, so that they are hidden in messages too. */
void privacy_learn(privacy *hidden, json_t *value);

/* A JSON string of the text without paths, UUIDs and hidden texts. In a term, such as a status or a device's name, a
 * public word stays: a user or a machine may be called `cuda` or `H100`. */
json_t *privacy_text(const privacy *hidden, const char *text, bool term);
/* A copy in which every member is cleaned, known to us or not, or NULL. `key` is the value's name, or "". */
json_t *privacy_copy(const privacy *hidden, const char *key, json_t *value);

/* copy.c: writes the run's cleaned data into `to`, which exists. */
bool run_copy_cleaned(const stored_run *run, const char *to, failure *error);

typedef struct {
    char *words[8 * MAX_WORDS]; /* they belong to the run.json that was read */
    run_options options;        /* its `cases.workloads` are all of the operands */
} stored_command;

/* This too is in copy.c, and takes a valid run.json. */
bool command_read(const run_info *info, stored_command *command, failure *error);

/* place.c: DEVICE/DRIVER/SUITE for a run that has been cleaned. */
bool place_of_run(const stored_run *run, path *place, failure *error);

/* citation.c: writes citation.bib into `folder`, for a cleaned run that is to be filed at `place`. */
bool citation_write(const run_info *info, const char *place, const char *folder, failure *error);

/* index.c, for the runs that were published under `root`: writes README.md and index.html there, headline.md with every
 * role of kernel, and summary.md and headline.svg for the project's README. */
bool index_write(const char *root, failure *error);
/* Refuses a folder in which that would replace a file of the user's. */
bool index_may_write(const char *root, failure *error);
bool folder_is_within(const char *inner, const char *outer);
