/* Only files that gpusweep wrote, and can clean, are copied. Reports are made again from the copies. */
#include <errno.h>
#include <strings.h>

#include "features/publish/publication.h"
#include "plan/contenders.h"
#include "report/commands.h"

typedef struct {
    privacy hidden;
    const stored_run *run;
    const char *to;           /* `to` is NULL in the first pass, which only learns what is private */
    FILE *lines;              /* the copy of the text file that is being read */
    unsigned inputs, kernels; /* that have been given a stand-in */
    json_t *kernel_files;     /* their stand-ins, by file */
} copier;

static json_t *file_stand_in(copier *state, const char *file, const char *stem, unsigned number) {
    static const char known_extensions[] = ".csv,.tsv,.txt,.npy,.mtx,.gz,.cu,.cuh,.cl,.c,.cpp,.cc,.json";
    const char *extension = text_or(strrchr(path_base(file), '.'), "");
    label stand_in = label_of("%s-%u%s", stem, number, text_list_has(known_extensions, extension) ? extension : "");
    privacy_hide_file(&state->hidden, file, stand_in.text);
    return json_of_text(stand_in.text);
}

/* A UUID, or the start of one, becomes the card's index. */
static label device_stand_in(const copier *state, const char *wanted) {
    const char *start = strncasecmp(wanted, "GPU-", 4) == 0 ? wanted + 4 : wanted;
    FOR_EACH (entry, state->run->info.devices)
        if (strlen(start) >= 8 && strncasecmp(entry->device.uuid, start, strlen(start)) == 0)
            return label_of("%u", entry->device_index);
    return label_of("%s", wanted);
}

/* Each item of a list, without its folder. Where the run has not noted its names, a file may be called after any. */
static json_t *without_folders(const copier *state, const char *list, char separator) {
    path item, names = {""};
    while (text_next_item(&list, separator, item.text, sizeof item.text)) {
        json_t *name = privacy_text(&state->hidden, path_base(item.text), state->hidden.knows_names);
        JOIN(names.text, ",", "%s", text_or(json_string_value(name), ""));
        json_decref(name);
    }
    return json_of_text(names.text);
}

/* A file keeps one stand-in, however many contenders it has. */
static json_t *contender_stand_in(copier *state, const char *argument) {
    const path file = contender_split(argument).file;
    if (!json_object_get(state->kernel_files, file.text))
        json_object_set_new_nocheck(state->kernel_files, file.text,
                                    file_stand_in(state, file.text, "kernel", ++state->kernels));
    return json_of_text(joined(json_text_at(state->kernel_files, file.text), "", argument + strlen(file.text)).text);
}

static json_t *value_for_public(copier *state, const char *option, const char *value) {
    if (text_equal(option, "--input"))
        return file_stand_in(state, value, "input", ++state->inputs);
    if (text_list_has("--kernel,--host", option))
        return contender_stand_in(state, value);
    if (text_equal(option, "--include"))
        return json_string("headers");
    if (text_equal(option, "--device"))
        return json_of_text(device_stand_in(state, value).text);
    if (text_equal(option, "--backend"))
        return without_folders(state, value, ',');
    if (text_list_has("--blas,--suite", option) || text_ends_with(value, ".c"))
        return without_folders(state, value, '\0');
    return json_of_text(value);
}

/* The command stays one that others can run, with stand-ins for the user's files, whose names are hidden from then on.
 */
static json_t *command_for_public(copier *state, const run_options *options) {
    static const char rewritten[] = "--out,--input,--kernel,--host,--include,--device,--backend,--suite,--blas";
    const run_info *info = &state->run->info;
    const bool is_replay = text_equal(options->arguments[0], "replay");
    json_t *command = json_pack("[o]", json_of_text(info->command.items[0]));
    stored_argument next;
    for (size_t position = 0; stored_argument_next(info, rewritten, &position, &next);) {
        if (!stored_argument_repeats(&next))
            continue;
        if (next.option.text[0])
            json_array_append_new(command, json_of_text(next.option.text));
        if (is_replay && next.value == options->cases.workloads.items[0])
            json_array_append_new(command, json_string("case.json"));
        else
            json_array_append_new(command, value_for_public(state, next.option.text, next.value));
    }
    return command;
}

bool command_read(const run_info *info, stored_command *command, failure *error) {
    *command = (stored_command){0};
    if (info->command.count > COUNT_OF(command->words))
        return FAIL(error, "its command is too long");
    for (size_t i = 1; i < info->command.count; i++)
        command->words[i - 1] = info->command.items[i];
    /* What an unknown option's value gives away is unknown too. */
    const command_info *ran = command_named(text_or(command->words[0], ""));
    if (!ran)
        return FAIL(error, "this gpusweep cannot read the run's command: it is unknown");
    command_line line = {0};
    bool read = command_parse(ran, command->words, &line, error);
    free(line.own);
    command->options = line.shared;
    if (!read)
        return failure_at(error, "this gpusweep cannot read the run's command");
    return true;
}

static bool write_cleaned(const copier *state, json_t *value, const char *to, const char *name, failure *error) {
    json_t *cleaned = privacy_copy(&state->hidden, "", value);
    json_t *public_name = privacy_text(&state->hidden, name, true); /* as a record now cites it */
    bool written = cleaned && public_name;
    if (written)
        written = folder_make(to, error) && json_write_file(cleaned, to, json_string_value(public_name), error);
    else
        failure_set(error, "out of memory");
    json_decref(cleaned);
    json_decref(public_name);
    return written;
}

/* `inner` is the file's folder within the run's. */
static bool take_json(copier *state, const char *inner, const char *name, failure *error) {
    path file = path_join(state->run->folder, joined(inner, "/", name).text);
    if (!path_exists(file.text))
        return true;
    json_t *value = json_read_file(file.text, error);
    if (!value)
        return false;
    bool taken = format_check(value, error);
    if (!taken)
        failure_at(error, "%s", file.text);
    else if (state->to)
        taken = write_cleaned(state, value, joined(state->to, "/", inner).text, name, error);
    else
        privacy_learn(&state->hidden, value);
    json_decref(value);
    return taken;
}

static bool copy_line(json_t *line, uint32_t number, void *context, failure *error) {
    (void)number;
    copier *state = context;
    if (!state->to) {
        privacy_learn(&state->hidden, line);
        return true;
    }
    json_t *cleaned = privacy_copy(&state->hidden, "", line);
    bool dumped = json_dumpf(cleaned, state->lines, JSON_COMPACT) == 0;
    put(state->lines, "\n");
    json_decref(cleaned);
    if (!dumped && !ferror(state->lines))
        return FAIL(error, "out of memory");
    return true;
}

static bool copy_log(const copier *state, const char *file, failure *error) {
    FILE *from = fopen(file, "re");
    if (!from)
        return FAIL(error, "cannot read %s: %s", file, strerror(errno));
    char *line = NULL;
    bool copied = true;
    for (size_t capacity = 0; getline(&line, &capacity, from) > 0;) {
        line[strcspn(line, "\n")] = '\0';
        text_clean(line);
        json_t *cleaned = privacy_text(&state->hidden, line, false);
        copied &= cleaned != NULL;
        put(state->lines, "%s\n", text_or(json_string_value(cleaned), ""));
        json_decref(cleaned);
    }
    copied &= feof(from) != 0;
    if (!copied)
        failure_set(error, "cannot read %s: %s", file, strerror(errno));
    free(line);
    (void)fclose(from);
    return copied;
}

/* Takes a JSON file, a file of JSON Lines, or a log. */
static bool take_file(copier *state, const char *name, failure *error) {
    if (text_ends_with(name, ".json"))
        return take_json(state, "", name, error);
    path source = path_join(state->run->folder, name);
    draft copy;
    if (!state->to && text_ends_with(name, ".jsonl"))
        return lines_read(source.text, copy_line, state, error);
    if (!state->to || !path_exists(source.text))
        return true;
    if (!draft_open(&copy, state->to, name, error))
        return false;
    state->lines = copy.stream;
    bool copied = text_ends_with(name, ".jsonl") ? lines_read(source.text, copy_line, state, error)
                                                 : copy_log(state, source.text, error);
    if (copied)
        return draft_commit(&copy, error);
    draft_discard(&copy);
    return false;
}

/* Of the folder replay/, only the files that a record names are ours. */
static bool take_files(copier *state, failure *error) {
    FOR_EACH (result, state->run->records)
        if (path_base(result->replay)[0] && !take_json(state, "replay", path_base(result->replay), error))
            return false;
    if (!take_file(state, "results.jsonl", error))
        return false;
    for (const stored_form *form = stored_form_after(NULL); form; form = stored_form_after(form)) {
        const sentence files = joined(text_or(form->logs, ""), ",", text_or(form->name, ""));
        const char *rest = text_or(files.text, NULL);
        state->hidden.terms = form->terms;
        state->hidden.process_names = form->process_names;
        for (label name; text_next_item(&rest, ',', name.text, sizeof name.text);)
            if (!take_file(state, name.text, error))
                return false;
    }
    state->hidden.terms = state->hidden.process_names = NULL;
    return true;
}

/* `about` is the run's run.json, as it was stored. */
static bool copy_run(copier *state, json_t *about, const char *to, failure *error) {
    stored_command command;
    if (!command_read(&state->run->info, &command, error))
        return false;
    privacy_learn(&state->hidden, about);
    if (!take_file(state, "results.jsonl", error))
        return false;
    /* It is a hash of the card's UUID, which tells one card from all others as well. */
    json_object_del(json_object_get(about, "identity"), "device");
    json_t *words = command_for_public(state, &command.options);
    if (json_object_update_new(about, json_pack("{sosb}", "command", words, "published", true)) != 0)
        return FAIL(error, "out of memory");
    if (state->hidden.knows_names)
        json_object_set_new(about, "names_removed", json_true());
    /* A long name is cut short in a record, and then no longer the one in the command. */
    FOR_EACH (result, state->run->records)
        privacy_hide_file(&state->hidden, result->kernel.name, "kernel");
    if (!take_files(state, error))
        return false;
    state->to = to;
    return write_cleaned(state, about, to, "run.json", error) && take_files(state, error);
}

bool run_copy_cleaned(const stored_run *run, const char *to, failure *error) {
    copier state = {.hidden = privacy_begin(), .run = run, .kernel_files = json_object()};
    json_t *about = json_read_file(path_join(run->folder, "run.json").text, error);
    state.hidden.knows_names = run->info.host.count > 0 || json_is_true(json_object_get(about, "names_removed"));
    bool copied = about && copy_run(&state, about, to, error);
    json_decref(about);
    json_decref(state.kernel_files);
    privacy_end(&state.hidden);
    return copied;
}
