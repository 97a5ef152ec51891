#include "kernel/kernel.h"

#include "base/list.h"
#include "base/random.h"

user_kernel *kernels_add(kernel_list *list, failure *why) {
    user_kernel *items = list_grow(list->items, list->count, sizeof *items);
    if (!items) {
        failure_set(why, "out of memory");
        return NULL;
    }
    list->items = items;
    items[list->count] = (user_kernel){0};
    return &items[list->count++];
}

const user_kernel *kernels_find(const kernel_list *list, const workload *kind, const char *language) {
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].signature->workload == kind && (!language || text_equal(list->items[i].language, language)))
            return &list->items[i];
    return NULL;
}

uint64_t kernels_hash(const kernel_list *list) {
    uint64_t sum = 0; /* so that their order does not count */
    for (size_t i = 0; i < list->count; i++) {
        const user_kernel *one = &list->items[i];
        char text[sizeof one->identity + 64];
        FORMAT(text, "%s %s %s %s %s", one->signature->workload->name, one->language, one->identity.hash,
               one->identity.shape, one->identity.defines);
        sum += hash_bytes(0, text, strlen(text));
    }
    return sum;
}

void kernels_free(kernel_list *list) {
    for (size_t i = 0; i < list->count; i++)
        for (gs_precision precision = GS_F32; precision <= GS_F64; precision++)
            free(list->items[i].text[precision]);
    free(list->items);
    *list = (kernel_list){0};
}

json_t *kernels_to_json(const kernel_list *list, const char *language) {
    json_t *array = json_array();
    for (size_t i = 0; i < list->count; i++) {
        const user_kernel *one = &list->items[i];
        if (text_equal(one->language, language))
            json_array_append_new(array, json_pack("{sssossss}", "workload", one->signature->workload->name, "identity",
                                                   fields_to_json(kernel_fields, &one->identity), "f32",
                                                   one->text[GS_F32], "f64", one->text[GS_F64]));
    }
    return array;
}

static bool kernel_from_json(const json_t *object, user_kernel *one, failure *why) {
    one->signature = signature_of(workload_named(json_text_at(object, "workload"), why));
    for (gs_precision precision = GS_F32; precision <= GS_F64; precision++)
        if (!(one->text[precision] = strdup(json_text_at(object, precision_names[precision]))))
            return FAIL(why, "out of memory");
    return one->signature &&
           fields_from_json(kernel_fields, json_object_get(object, "identity"), &one->identity, why) &&
           shape_parse(one->identity.shape, &one->shape, why);
}

bool kernels_from_json(const json_t *array, kernel_list *list, failure *why) {
    for (size_t i = 0; i < json_array_size(array); i++) {
        user_kernel *added = kernels_add(list, why);
        if (!added || !kernel_from_json(json_array_get(array, i), added, why))
            return false;
    }
    return true;
}
