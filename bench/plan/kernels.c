/* From --kernel, --define and the launch shape to the text that a compiler gets. */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/files.h"
#include "base/random.h"
#include "kernel/own_workload.h"
#include "kernel/source.h"
#include "plan/tuning.h"

static bool join_defines(const word_list *defines, kernel_identity *identity, failure *why) {
    for (size_t i = 0; i < defines->count; i++) {
        const char *define = defines->items[i];
        size_t name = 0, length = 0;
        while (isalpha((unsigned char)define[name]) || define[name] == '_' ||
               (name && isdigit((unsigned char)define[name])))
            name++;
        while (define[length] >= ' ' && define[length] <= '~' && define[length] != '\\')
            length++;
        if (!name || (define[name] && define[name] != '=') || define[length])
            return FAIL(why, "--define %s: expected NAME or NAME=VALUE, in ASCII and without a backslash", define);
        if (!APPEND(identity->defines, "%s%s", i ? " " : "", define))
            return FAIL(why, "--define: together they have more than %zu characters; put them in a header",
                        sizeof identity->defines - 1);
    }
    return true;
}

static bool apply_shape(const kernel_options *asked, kernel_shape *shape, failure *why) {
    for (size_t i = 0; i < SHAPE_OPTIONS; i++) {
        label option;
        if (asked->shape[i] && !(FORMAT(option.text, "--%s %s", shape_option_names[i], asked->shape[i])
                                     ? shape_parse(option.text, shape, why)
                                     : FAIL(why, "--%s: its value is too long", shape_option_names[i])))
            return false;
    }
    return true;
}

static bool check_flat(const kernel_shape *shape, failure *why) {
    const uint64_t *extents[] = {[SHAPE_BLOCK] = shape->block, [SHAPE_TILE] = shape->tile, [SHAPE_GRID] = shape->grid};
    for (size_t i = 0; i < COUNT_OF(extents); i++)
        if (extents[i][2] > 1)
            return FAIL(why,
                        "--%s: '%" PRIu64 "x%" PRIu64 "x%" PRIu64
                        "' is not one or two numbers, as a built-in workload needs",
                        shape_option_names[i], extents[i][0], extents[i][1], extents[i][2]);
    return true;
}

static bool compose(user_kernel *kernel, gs_precision precision, const word_list *defines, const char *source,
                    failure *why) {
    size_t length = 0;
    FILE *to = open_memstream(&kernel->text[precision], &length);
    if (!to)
        return FAIL(why, "out of memory");
    put(to, "#line 1 \"gpusweep's definitions\"\n");
    if (text_equal(kernel->language, "cl"))
        put(to, "#ifdef cl_khr_fp64\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#endif\n");
    put(to, "typedef %s real;\n#define REAL_BYTES %" PRIu32 "\n", gs_real_of(precision)->c_name,
        gs_real_of(precision)->bytes);
    for (int side = 0; side < (own_workload_of(kernel->workload) ? 3 : 2); side++) {
        put(to, "#define BLOCK_%c %" PRIu64 "\n", "XYZ"[side], kernel -> shape.block[side]);
        if (kernel->shape.tile[side])
            put(to, "#define TILE_%c %" PRIu64 "\n", "XYZ"[side], kernel -> shape.tile[side]);
    }
    put(to, "#line 1 \"--define\"\n");
    for (size_t i = 0; i < defines->count; i++) {
        const char *define = defines->items[i], *value = strchr(define, '=');
        put(to, "#define %.*s %s\n", (int)strcspn(define, "="), define, value ? value + 1 : "1");
    }
    put(to, "%s", source);
    bool written = !ferror(to);
    return (fclose(to) == 0 && written) || FAIL(why, "out of memory");
}

static bool add_kernel(options *given, const char *file, const kernel_source *source, const gs_workload *kind,
                       uint32_t setting, failure *why) {
    const char *language = language_of(file, why);
    const own_workload *own = own_workload_of(kind);
    const user_kernel *other = kernels_find_setting(&given->kernels, kind, language, setting);
    tuned_options tuned;
    tuning_apply(&given->kernel, setting, &tuned);
    if (other)
        return FAIL(why, "%s and %s both have %s; run them in turn, and see gpusweep compare", other->identity.name,
                    file, kind->entries[0].name);
    user_kernel *added = kernels_add(&given->kernels, why);
    if (!added)
        return false;
    *added = (user_kernel){.workload = kind, .language = language, .setting = setting, .shape = source->shape};
    if (!join_defines(&tuned.options.defines, &added->identity, why) ||
        !apply_shape(&tuned.options, &added->shape, why) || (!own && !check_flat(&added->shape, why)))
        return false;
    shape_complete(&added->shape, arguments_named(kind, kind->entries[0].covers).count);
    FORMAT(added->identity.name, "%s", path_base(file));
    FORMAT(added->identity.hash, "%016" PRIx64, own ? gs_random(source->hash, own->hash) : source->hash);
    FORMAT(added->identity.shape, "%s", shape_label(&added->shape).text);
    for (other = added - setting; other < added; other++)
        if (text_equal(other->identity.shape, added->identity.shape) &&
            text_equal(other->identity.defines, added->identity.defines))
            return FAIL(why, "--tune: two combinations are the same: %s %s", other->identity.shape,
                        other->identity.defines);
    for (int precision = 0; precision < PRECISION_COUNT; precision++)
        if (!compose(added, (gs_precision)precision, &tuned.options.defines, source->text, why))
            return false;
    return true;
}

static bool add_kernels(options *given, const char *file, const kernel_source *source, failure *why) {
    label expected = {""};
    size_t before = given->kernels.count;
    for (size_t i = 0; workloads[i]; i++) {
        if (!workloads[i]->entries[0].name || (given->operands.count && !options_name(given, workloads[i])))
            continue;
        APPEND(expected.text, "%s%s", expected.text[0] ? " or " : "", workloads[i]->entries[0].name);
        for (uint32_t setting = 0; source->workloads >> i & 1 && setting < given->setting_count; setting++)
            if (!add_kernel(given, file, source, workloads[i], setting, why))
                return false;
    }
    return given->kernels.count > before ||
           FAIL(why, "%s has no entry point %s; gpusweep starter WORKLOAD FILE writes a file with the right signature",
                file, expected.text);
}

const gs_workload *options_workload(const char *operand, failure *why) {
    return names_workload_file(operand) ? own_workload_compile(operand, why) : workload_named(operand, why);
}

bool options_want_precision(const options *given, const gs_workload *kind, gs_precision precision) {
    gs_precision only = GS_F32;
    if (given->precision)
        return text_list_has(given->precision, precision_names[precision]);
    return workload_has_reals(kind, &only) || precision == only;
}

bool options_read_kernels(options *given, failure *why) {
    const word_list *files = &given->kernel.files;
    if (!tuning_count(&given->kernel, &given->setting_count, why))
        return false;
    if (given->kernel.tunes.count && (given->concurrent || given->budget_s > 0))
        return FAIL(why, "--tune runs every setting on one card at a time, so it cannot go with --%s",
                    given->concurrent ? "concurrent" : "budget");
    for (size_t i = 0; i < given->operands.count; i++) {
        const char **operand = &given->operands.items[i];
        const gs_workload *kind = options_workload(*operand, why);
        if (!kind)
            return false;
        *operand = kind->name;
    }
    for (size_t i = 0; i < files->count; i++) {
        kernel_source source = {0};
        bool added = language_of(files->items[i], why) && kernel_source_read(files->items[i], &source, why) &&
                     add_kernels(given, files->items[i], &source, why);
        free(source.text);
        if (!added)
            return false;
    }
    for (const gs_workload *const *kind = workloads; *kind; kind++) {
        const own_workload *own = own_workload_of(*kind);
        if (!options_name(given, *kind) || kernels_find(&given->kernels, *kind, NULL))
            continue;
        if (own)
            return FAIL(why,
                        "%s needs a --kernel with the entry point %s; gpusweep starter %s FILE.cu or FILE.cl writes "
                        "its signature",
                        own->file, (*kind)->entries[0].name, own->file);
        if (files->count)
            notice("note: no --kernel has an entry point for %s, so it has no variant user", (*kind)->name);
    }
    return true;
}
