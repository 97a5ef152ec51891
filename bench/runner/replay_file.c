#include "runner/replay_file.h"

#include <stdlib.h>

#include "base/random.h"

/* The choices for reading an input, under their keys in the file. */
static const struct {
    const char *key;
    size_t offset;
} reading_keys[] = {
    {"column", offsetof(input_options, columns)},  {"delimiter", offsetof(input_options, delimiter)},
    {"decimal", offsetof(input_options, decimal)}, {"header", offsetof(input_options, header)},
    {"skip", offsetof(input_options, skip)},       {"missing", offsetof(input_options, missing)},
};

static const char **reading_choice(input_options *how, size_t which) {
    return (const char **)((char *)how + reading_keys[which].offset);
}

void replay_file_fill_reading(const replay_file *saved, input_options *how) {
    for (size_t i = 0; i < COUNT_OF(reading_keys); i++)
        if (!*reading_choice(how, i) && json_text_at(saved->root, reading_keys[i].key)[0])
            *reading_choice(how, i) = json_text_at(saved->root, reading_keys[i].key);
}

bool replay_file_write(const char *folder, const options *given, const target *on, record *result, failure *why) {
    label what = case_label(&result->of), name;
    APPEND(what.text, " %s %u %s", result->backend, result->device_index, status_names[result->status]);
    FORMAT(name.text, "%s-%s-%s-%s-%08x.json", result->of.workload->name, result->backend, result->of.variant,
           precision_names[result->of.precision], (unsigned)hash_bytes(result->of.seed, what.text, strlen(what.text)));
    for (char *at = name.text; *at; at++)
        if (!strchr("abcdefghijklmnopqrstuvwxyz0123456789.", *at))
            *at = '-';
    FORMAT(result->replay, "replay/%s", name.text);

    json_t *files = json_array();
    for (size_t i = 0; i < given->inputs.count; i++) {
        path absolute;
        json_array_append_new(files,
                              json_of_text(realpath(given->inputs.items[i], absolute.text) ? absolute.text : "-"));
    }
    path modules = path_of_modules(), replays = path_join(folder, "replay");
    json_t *root =
        json_pack("{si so so ss sb so}", "format", RESULT_FORMAT, "record", record_to_json(result), "settings",
                  fields_to_json(settings_fields, &on->settings), "uuid", on->found->device.uuid, "external",
                  strncmp(on->found->module.text, modules.text, strlen(modules.text)) != 0, "inputs", files);
    input_options reading = given->reading;
    for (size_t i = 0; i < COUNT_OF(reading_keys); i++) {
        const char *choice = *reading_choice(&reading, i);
        json_object_set_new(root, reading_keys[i].key, json_of_text(choice ? choice : ""));
    }
    bool written = folder_make(replays.text, why) && json_write_file(root, replays.text, name.text, why);
    json_decref(root);
    return written;
}

bool replay_file_read(const char *file, replay_file *saved, failure *why) {
    *saved = (replay_file){.root = json_read_file(file, why)};
    if (!saved->root)
        return false;
    if (!json_object_get(saved->root, "record"))
        return FAIL(why, "%s is no replay file; those are in a results folder, under replay/", file);
    saved->uuid = json_text_at(saved->root, "uuid");
    saved->external = json_is_true(json_object_get(saved->root, "external"));
    const json_t *files = json_object_get(saved->root, "inputs");
    for (size_t i = 0; i < MAX_INPUTS && json_is_string(json_array_get(files, i)); i++)
        saved->inputs.items[saved->inputs.count++] = json_string_value(json_array_get(files, i));
    return (record_from_json(json_object_get(saved->root, "record"), &saved->failed, why) &&
            fields_from_json(settings_fields, json_object_get(saved->root, "settings"), &saved->settings, why)) ||
           failure_at(why, "%s", file);
}
