#include "devices/inventory.h"

#include <glob.h>
#include <stdlib.h>
#include <strings.h>

#include "base/list.h"
#include "base/process.h"
#include "base/text.h"
#include "protocol/link.h"
#include "wsl.h"

static bool add_device(inventory *all, const char *module, bool asked, const device_report *report, failure *error) {
    for (const found_device *other = all->devices; other != all->devices + all->count; other++)
        if (text_equal(other->backend, report->backend) && !text_equal(other->module.text, module))
            return FAIL(error, "another module is also called '%s'", other->backend);
        else if (text_equal(other->backend, report->backend) && other->index == report->index)
            return true;
    found_device found = {.asked = asked,
                          .index = report->index,
                          .place = report->index,
                          .device = report->device,
                          .details = report->details};
    FORMAT(found.backend, "%s", report->backend);
    FORMAT(found.module.text, "%s", module);
    if (!list_add(&all->devices, &all->count, &found, sizeof found))
        return FAIL(error, "out of memory");
    return true;
}

/* Those that modules have asked for. Like the environment, this outlives an inventory. */
static label variables_set;

static bool describe_module(const char *module, describe_reply *reply, failure *error) {
    worker_link link = {0};
    record outcome = {0};
    bool found = link_start(&link, module, &(inputs){0}, NULL, error);
    if (found && !link_call(&link, &(worker_call){&describe_call, .reply = reply}, &outcome))
        found = FAIL(error, "%s", outcome.error.message);
    link_free(&link);
    return found;
}

/* Sets the variable for all later workers, and returns whether the module asked for one. */
static bool set_needed_variable(const describe_reply *reply) {
    const char *needed = reply->devices.count ? reply->devices.items[0].device.needs_variable : "";
    const char *equals = strchr(needed, '=');
    if (!equals)
        return false;
    JOIN(variables_set.text, " and ", "%s", needed);
    return setenv(label_of("%.*s", (int)(equals - needed), needed).text, equals + 1, true) == 0;
}

static bool probe(inventory *all, const char *module, bool asked, failure *error) {
    describe_reply reply = {0};
    bool found = describe_module(module, &reply, error);
    const bool loads_anew = found && set_needed_variable(&reply);
    if (loads_anew) {
        free(reply.devices.items);
        reply = (describe_reply){0};
        found = describe_module(module, &reply, error);
    }
    const size_t before = all->count;
    for (size_t i = 0; found && i < reply.devices.count; i++)
        found = add_device(all, module, asked, &reply.devices.items[i], error);
    if (!found)
        all->count = before;
    free(reply.devices.items);
    return found;
}

/* `error` holds the reason. It is a failure only if the user asked for this backend. */
static bool note_unavailable(inventory *all, const char *backend, bool asked, failure *error) {
    json_object_set_new(all->unavailable, backend, json_of_text(error->text));
    return asked ? failure_at(error, "backend %s is unavailable", backend) : true;
}

/* `file` is NAME.so, or NAME.missing with the reason why the build left it out. */
static bool take_module(inventory *all, const char *name, const char *file, bool asked, failure *error) {
    if (text_ends_with(file, ".missing"))
        file_read_text(file, error->text, sizeof error->text);
    else if (probe(all, file, asked, error))
        return true;
    return note_unavailable(all, name, asked, error);
}

static label module_name(const char *file) {
    return label_of("%.*s", (int)strcspn(path_base(file), "."), path_base(file));
}

static bool check_known(const char *backends, const glob_t *files, failure *error) {
    for (path item; text_next_item(&backends, ',', item.text, sizeof item.text);) {
        bool known = strchr(item.text, '/') != NULL;
        failure_set(error, "unknown backend '%s'; give a module's path, or one of", item.text);
        for (size_t i = 0; i < files->gl_pathc; i++) {
            known |= text_equal(module_name(files->gl_pathv[i]).text, item.text);
            APPEND(error->text, "%s %s", i ? "," : "", module_name(files->gl_pathv[i]).text);
        }
        if (!known)
            return false;
    }
    return true;
}

static bool take_modules(const char *backends, bool everything, inventory *all, failure *error) {
    path pattern = {""}, folder = path_of_modules();
    for (const char *at = folder.text; *at; at++)
        APPEND(pattern.text, "%s%c", strchr("*?[]{}\\", *at) ? "\\" : "", *at);
    glob_t files;
    if (glob(path_join(pattern.text, "*.{so,missing}").text, GLOB_BRACE, NULL, &files) != 0)
        files = (glob_t){0};
    if (!files.gl_pathc && !backends) {
        const sentence note = sentence_of("There is no backend in %.3000s. To move gpusweep, use `make install`, since "
                                          "the program alone is not enough.",
                                          folder.text);
        json_array_append_new(all->notes, json_of_text(note.text));
    }
    bool taken = check_known(backends, &files, error);
    for (size_t i = 0; taken && i < files.gl_pathc; i++) {
        label name = module_name(files.gl_pathv[i]);
        bool asked = text_list_has(backends, name.text);
        if (asked || everything || !backends)
            taken = take_module(all, name.text, files.gl_pathv[i], asked, error);
    }
    globfree(&files);
    for (path item; taken && text_next_item(&backends, ',', item.text, sizeof item.text);)
        if (strchr(item.text, '/'))
            taken = take_module(all, item.text, item.text, true, error);
    return taken;
}

static bool is_alone(const inventory *all, const found_device *found) {
    for (size_t i = 0; i < all->count; i++)
        if (&all->devices[i] != found && text_equal(all->devices[i].backend, found->backend) &&
            text_equal(all->devices[i].device.name, found->device.name))
            return false;
    return true;
}

/* Without a UUID, a name decides, but only where neither backend has two such cards. For an instance, a driver may give
 * the UUID of the whole card. */
static bool is_same_card(const inventory *all, const found_device *a, const found_device *b) {
    if (a->device.kind == GS_DEVICE_CPU || b->device.kind == GS_DEVICE_CPU)
        return a->device.kind == b->device.kind;
    bool by_uuid = a->device.uuid[0] && b->device.uuid[0];
    if (by_uuid && text_equal(a->device.uuid, b->device.uuid))
        return true;
    /* NVIDIA's drivers name an instance as in "NVIDIA A100-SXM4-40GB MIG 1g.5gb". */
    bool is_instance = a->device.vendor == VENDOR_NVIDIA && strstr(a->device.name, " MIG ");
    if (by_uuid && !is_instance)
        return false;
    return text_equal(a->device.name, b->device.name) && is_alone(all, a) && is_alone(all, b);
}

static int by_preference(const void *left, const void *right) {
    const found_device *a = left, *b = right;
    return ORDER_BY(ORDER(a->hardware, b->hardware), ORDER(b->device.kind, a->device.kind),
                    ORDER(a->device.stands_in, b->device.stands_in), ORDER(a->device.any_vendor, b->device.any_vendor),
                    strcmp(a->backend, b->backend), ORDER(a->place, b->place));
}

/* What the first backend knows of a card holds for the others. */
static void share_knowledge(const gs_device *first, gs_device *other) {
    if (other->watchdog == GS_WATCHDOG_UNKNOWN)
        other->watchdog = first->watchdog;
    if (other->peak_bytes_per_s == 0)
        other->peak_bytes_per_s = first->peak_bytes_per_s;
    other->cache_bytes = gs_max(other->cache_bytes, first->cache_bytes);
    if (other->architecture[0] || !first->architecture[0])
        return;
    /* The peaks of an architecture count its units as that backend does. */
    memcpy(other->architecture, first->architecture, sizeof other->architecture);
    other->compute_units = first->compute_units;
    other->clock_hz = first->clock_hz;
}

static void number_hardware(inventory *all) {
    if (!all->count)
        return;
    qsort(all->devices, all->count, sizeof *all->devices, by_preference);
    for (size_t i = 0; i < all->count; i++) {
        found_device *found = &all->devices[i];
        size_t first = 0;
        while (first < i && !is_same_card(all, &all->devices[first], found))
            first++;
        for (size_t j = first; j < i; j++)
            found->repeats |= all->devices[j].hardware == all->devices[first].hardware &&
                              text_equal(all->devices[j].backend, found->backend);
        found->hardware = first < i && !found->repeats ? all->devices[first].hardware : all->hardware_count++;
        share_knowledge(&all->devices[first].device, &found->device);
    }
    qsort(all->devices, all->count, sizeof *all->devices, by_preference);
}

/* NVIDIA's OpenCL driver applies this variable as CUDA does, and others may not. */
static const char visible_variable[] = "CUDA_VISIBLE_DEVICES";
static const uint32_t hidden = UINT32_MAX;

static bool is_nvidia_card(const found_device *found) {
    return found->device.vendor == VENDOR_NVIDIA && found->device.kind != GS_DEVICE_CPU;
}

/* The card of `card`'s backend that an entry names by its index or by the start of its UUID, or NULL. */
static const found_device *named_by(const inventory *all, const found_device *card, const char *entry) {
    char *end = NULL;
    long index = strtol(entry, &end, 10), place = 0, matches = 0;
    bool by_uuid = strncasecmp(entry, "GPU-", 4) == 0 || strncasecmp(entry, "MIG-", 4) == 0;
    const found_device *named = NULL;
    for (const found_device *other = all->devices; other != all->devices + all->count; other++) {
        if (!is_nvidia_card(other) || !text_equal(card->backend, other->backend))
            continue;
        bool has_uuid = by_uuid && strncasecmp(other->device.uuid, entry + 4, strlen(entry + 4)) == 0;
        if (has_uuid || (end != entry && place == index)) {
            named = other;
            matches++;
        }
        place++;
    }
    return matches == 1 ? named : NULL;
}

/* As in CUDA, the list ends at the first entry that names no card. */
static uint32_t place_in_list(const inventory *all, const found_device *card, const char *visible) {
    label entry;
    for (uint32_t place = 0; text_next_item(&visible, ',', entry.text, sizeof entry.text); place++) {
        const found_device *named = named_by(all, card, entry.text + strspn(entry.text, " "));
        if (!named || named == card)
            return named ? place : hidden;
    }
    return hidden;
}

/* The indices count in CUDA's order, so what CUDA shows is the list's meaning. False where CUDA cannot tell. */
static bool place_by_native(const inventory *all, found_device *card) {
    bool tells = false;
    card->place = hidden;
    for (size_t i = 0; card->device.uuid[0] && i < all->count; i++) {
        tells |= all->devices[i].device.native;
        if (all->devices[i].device.native && is_same_card(all, &all->devices[i], card))
            card->place = all->devices[i].index;
    }
    return tells;
}

bool hide_invisible_cards(inventory *all, const char *visible, bool (*obeys)(const char *module), failure *error) {
    const char *asked = "";
    bool obedient = false;
    for (size_t i = 0; i < all->count; i++) {
        found_device *card = &all->devices[i];
        if (!is_nvidia_card(card) || card->device.native || place_by_native(all, card))
            continue;
        if (!text_equal(asked, card->backend))
            obedient = obeys(card->module.text);
        asked = card->backend;
        card->place = obedient ? card->index : place_in_list(all, card, visible);
    }
    for (size_t i = 0; i < all->count; i++) {
        bool any_left = false;
        for (size_t j = 0; j < all->count; j++)
            any_left |= all->devices[j].place != hidden && text_equal(all->devices[j].backend, all->devices[i].backend);
        failure_set(error, "%s=%s hides all of its cards.", visible_variable, visible);
        if (!any_left && !note_unavailable(all, all->devices[i].backend, all->devices[i].asked, error))
            return false;
    }
    size_t kept = 0;
    for (size_t i = 0; i < all->count; i++)
        if (all->devices[i].place != hidden)
            all->devices[kept++] = all->devices[i];
    all->count = kept;
    return true;
}

/* A driver that obeys the variable shows no NVIDIA card when it names none. */
static bool obeys_visibility(const char *module) {
    const sentence visible = sentence_of("%s", getenv(visible_variable));
    inventory blind = {0};
    setenv(visible_variable, "-1", 1);
    probe(&blind, module, false, &(failure){0});
    setenv(visible_variable, visible.text, 1);
    bool obeys = true;
    for (size_t i = 0; i < blind.count; i++)
        obeys &= !is_nvidia_card(&blind.devices[i]);
    inventory_free(&blind);
    return obeys;
}

/* A card without an OpenCL driver is invisible to OpenCL, so only its native API or the PCI bus can name it. */
static const struct {
    uint32_t id;
    const char *name, *driver;
} vendors[] = {
    {VENDOR_NVIDIA, "NVIDIA", "nvidia-opencl-icd, or the driver's libnvidia-opencl"},
    {0x1002, "AMD", "ROCm's OpenCL runtime, or mesa-opencl-icd and set RUSTICL_ENABLE=radeonsi"},
    {0x8086, "Intel", "intel-opencl-icd"},
};

static void note_driverless(inventory *all, const char *card, uint32_t vendor) {
    label advice = {"."};
    for (size_t i = 0; i < COUNT_OF(vendors); i++)
        if (vendors[i].id == vendor)
            advice = label_of("; install %s.", vendors[i].driver);
    if (under_wsl())
        advice = label_of(" under WSL. Install no Linux driver for it: that would break the one from Windows.");
    json_array_append_new(all->notes, json_of_text(sentence_of("%s has no OpenCL driver%s", card, advice.text).text));
}

static uint32_t hex_in(const char *folder, const char *name) {
    char text[32];
    return file_read_text(path_join(folder, name).text, text, sizeof text) ? (uint32_t)strtoul(text, NULL, 16) : 0;
}

static void note_bus_device(inventory *all, const char *folder) {
    const uint32_t display_class = 0x03;
    if (hex_in(folder, "class") >> 16 != display_class)
        return;
    uint32_t vendor = hex_in(folder, "vendor");
    if (vendor == VENDOR_NVIDIA && getenv("CUDA_VISIBLE_DEVICES"))
        return; /* it may only be hidden */
    for (size_t i = 0; i < all->count; i++)
        if (all->devices[i].device.kind != GS_DEVICE_CPU && all->devices[i].device.vendor == vendor)
            return;
    label place = label_of("%s (PCI id %04x:%04x)", path_base(folder), vendor, hex_in(folder, "device"));
    for (size_t i = 0; i < COUNT_OF(vendors); i++)
        if (vendors[i].id == vendor)
            note_driverless(all, label_of("The %s GPU at %s", vendors[i].name, place.text).text, vendor);
}

void note_missing_drivers(inventory *all, const char *pci) {
    for (size_t i = 0; i < all->count; i++) {
        const found_device *card = &all->devices[i];
        bool matched = !card->device.native;
        for (size_t j = 0; j < all->count; j++)
            matched |= all->devices[j].hardware == card->hardware && all->devices[j].device.any_vendor;
        if (!matched)
            note_driverless(all, card->device.name, card->device.vendor);
    }
    glob_t folders;
    if (glob(path_join(pci, "*").text, 0, NULL, &folders) != 0)
        return;
    for (size_t i = 0; i < folders.gl_pathc; i++)
        note_bus_device(all, folders.gl_pathv[i]);
    globfree(&folders);
}

bool inventory_take(const char *backends, bool everything, inventory *all, failure *error) {
    *all = (inventory){.unavailable = json_object(), .notes = json_array()};
    if (!take_modules(backends, everything, all, error))
        return false;
    const char *visible = getenv(visible_variable);
    if (visible && !hide_invisible_cards(all, sentence_of("%s", visible).text, obeys_visibility, error))
        return false;
    number_hardware(all);
    bool should_see_all = !backends || everything;
    for (size_t i = 0; i < all->count; i++) {
        const gs_device *device = &all->devices[i].device;
        should_see_all |= device->any_vendor;
        if (device->absent[0] && all->devices[i].index == 0)
            json_array_append_new(all->notes, json_of_text(device->absent));
    }
    if (variables_set.text[0]) {
        const sentence note =
            sentence_of("gpusweep set %s, since a library chose a kernel for an older processor.", variables_set.text);
        json_array_append_new(all->notes, json_of_text(note.text));
    }
    if (should_see_all)
        note_missing_drivers(all, "/sys/bus/pci/devices");
    return !interrupted() || FAIL(error, "interrupted");
}

json_t *found_device_to_json(const found_device *found) {
    json_t *object = json_pack("{sosi}", "backend", json_of_text(found->backend), "device_index", (int)found->hardware);
    json_object_update_new(object, fields_to_json(device_fields, &found->device));
    json_object_update_new(object, details_to_json(&found->details));
    json_object_del(object, "uses_mirror");
    json_object_del(object, "needs_variable");
    json_object_del(object, "absent"); /* it is among the notes */
    return object;
}

void inventory_free(inventory *all) {
    free(all->devices);
    json_decref(all->unavailable);
    json_decref(all->notes);
    *all = (inventory){0};
}
