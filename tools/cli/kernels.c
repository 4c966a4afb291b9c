// warptime kernels: what a file holds, without decoding any of it.
#include "isa/base/demangle.h"
#include "isa/base/files.h"
#include "isa/module/describe.h"
#include "isa/module/load.h"
#include "model/config/gpu.h"
#include "model/study/compile.h"
#include "model/workload/resolve.h"
#include "tools/cli/launch_options.h"
#include "tools/report/output.h"

#include <stdlib.h>

struct kernels_options {
    struct launch_text launch;
    bool no_toolchain;
    enum format format;
};

#define PART(member) offsetof(struct kernels_options, member)

static const struct option_rule rules[] = {
    {"--gpu", OPTION_WORD, PART(launch.gpu), "CARD",
     "compile source or PTX for this card (default: nvcc's own, and PTX stays as it is)", NULL},
    {"--kernel", OPTION_WORD, PART(launch.kernel), "NAME", "only the kernels of this name", NULL},
    {"-D", OPTION_WORDS, PART(launch.defines), "NAME[=VALUE]", "a macro for a .cu file", NULL},
    {"--flag", OPTION_WORDS, PART(launch.flags), "FLAG", "one word for nvcc (.cu) or ptxas (.ptx)",
     NULL},
    {"--no-toolchain", OPTION_FLAG, PART(no_toolchain), NULL, "call no NVIDIA tool", NULL},
    {0},
};

static const struct option_group groups[] = {
    {"code", rules, 0},
    {"results", format_rules, PART(format)},
    {0},
};

static const struct column columns[] = {
    {"name", NULL, COLUMN_PLAIN, 0},
    {"registers", "registers", COLUMN_PLAIN, 0},
    {"shared_bytes", "shared", COLUMN_BYTES, 0},
    {"architectures", "architectures", COLUMN_PLAIN, 0},
    {"parameter_bytes", "parameters' bytes", COLUMN_PLAIN, 0},
    {"declaration", "kernel", COLUMN_PLAIN, 0},
};

static json_t *architecture_json(const char *prefix, unsigned sm_version, bool is_specific) {
    return json_sprintf("%s_%u%s", prefix, sm_version, is_specific ? "a" : "");
}

static void append_if_new(json_t *list, json_t *item) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (json_equal(json_array_get(list, i), item)) {
            json_decref(item);
            return;
        }
    }
    json_array_append_new(list, item);
}

// Fills in each form of the kernel. `newest` gets the machine code of the latest architecture.
static bool add_code(json_t *row, const struct bundled_kernel *kernel,
                     struct kernel_resources *newest, wt_error *error) {
    json_t *architectures = json_array();
    json_t *code = json_array();
    json_object_set_new(row, "architectures", architectures);
    json_object_set_new(row, "machine_code", code);
    for (size_t i = 0; i < kernel->units.count; i++) {
        const struct unit *unit = kernel->units.items[i];
        struct kernel_resources found = {0};
        if (!unit_resources(unit, kernel->name, &found, error)) {
            free(found.parameter_bytes.items);
            return false;
        }
        if (found.sm_version != 0) {
            json_t *name = architecture_json("sm", found.sm_version, unit->is_specific);
            append_if_new(code, json_pack("{sO sI sI}", "architecture", name, "registers",
                                          (json_int_t)found.registers, "shared_bytes",
                                          (json_int_t)found.static_shared_bytes));
            append_if_new(architectures, name);
        }
        if (unit->form == UNIT_PTX)
            append_if_new(architectures,
                          architecture_json("compute", unit->sm_version, unit->is_specific));
        const bool is_newer = found.sm_version > newest->sm_version;
        free(is_newer ? newest->parameter_bytes.items : found.parameter_bytes.items);
        if (is_newer)
            *newest = found;
    }
    return true;
}

// Machine code knows the sizes, and the signature the types.
static void add_parameters(json_t *row, const char *symbol, const struct signature *signature,
                           const struct kernel_resources *code) {
    const size_t count =
        code->sm_version ? code->parameter_bytes.count : signature->parameters.count;
    json_t *parameters = json_array();
    struct string sizes = {0};
    struct string types = {0};
    for (size_t i = 0; i < count; i++) {
        struct declared_parameter parameter = {0};
        if (signature->parameters.count == count)
            parameter = signature->parameters.items[i];
        if (code->sm_version)
            parameter.size_bytes = code->parameter_bytes.items[i];
        json_array_append_new(
            parameters,
            json_pack("{so so}", "size_bytes",
                      parameter.size_bytes ? json_count(parameter.size_bytes) : json_null(), "type",
                      json_text(parameter.type)));
        string_printf(&sizes, parameter.size_bytes ? "%s%u" : "%s?", i ? " " : "",
                      parameter.size_bytes);
        string_printf(&types, "%s%s", i ? ", " : "", parameter.type ? parameter.type : "?");
    }
    char demangled[DEMANGLED_BYTES];
    demangle(symbol, demangled);
    struct string declaration = {0};
    string_printf(&declaration, *parameters_of(demangled) ? "%s" : "%s(%s)", demangled,
                  string_chars(&types));
    json_object_set_new(row, "declaration", json_text(string_chars(&declaration)));
    json_object_set_new(row, "parameters", parameters);
    json_object_set_new(row, "parameter_bytes", json_text(string_chars(&sizes)));
    string_free(&declaration);
    string_free(&types);
    string_free(&sizes);
}

static bool add_row(json_t *rows, const struct bundled_kernel *kernel, wt_error *error) {
    json_t *row = json_pack("{so}", "name", json_text(kernel->name));
    json_array_append_new(rows, row);
    struct kernel_resources newest = {0};
    struct signature signature = {0};
    const bool ok = add_code(row, kernel, &newest, error) &&
                    kernel_signature(kernel, !newest.sm_version, &signature, error);
    add_parameters(row, kernel->name, &signature, &newest);
    json_object_set_new(row, "registers",
                        newest.sm_version ? json_count(newest.registers) : json_null());
    json_object_set_new(row, "shared_bytes",
                        newest.sm_version ? json_count(newest.static_shared_bytes) : json_null());
    signature_free(&signature);
    free(newest.parameter_bytes.items);
    return ok;
}

static bool add_rows(json_t *rows, struct bundle *bundle, const char *name, struct cancel cancel,
                     wt_error *error) {
    for (size_t i = 0; i < bundle->kernels.count; i++) {
        const struct bundled_kernel *kernel = &bundle->kernels.items[i];
        if ((!name || names_symbol(name, kernel->name)) && !add_row(rows, kernel, error))
            return false;
    }
    if (json_array_size(rows) > 0)
        return true;
    const struct bundled_kernel *instance = bundle_resolve(&bundle, name, cancel, error);
    return instance && add_row(rows, instance, error);
}

static bool list_kernels(const struct kernels_options *options, const char *path, json_t *rows,
                         wt_error *error) {
    const struct launch_text *text = &options->launch;
    wt_gpu *gpu = text->gpu ? launch_load_gpu(text, error) : NULL;
    if (text->gpu && !gpu)
        return false;
    const struct compilation request = {.path = input_path(path),
                                        .sm_version = gpu ? gpu_config_of(gpu)->chip.sm_version : 0,
                                        .defines = text->defines,
                                        .flags = text->flags,
                                        .no_toolchain = options->no_toolchain};
    wt_gpu_free(gpu);
    struct run_options run = {0};
    run_options_complete(&run, NULL);
    struct bundle *bundle = bundle_open(&request, compile_cancel(&run), error);
    const bool ok = bundle && add_rows(rows, bundle, text->kernel, compile_cancel(&run), error);
    bundle_free(bundle);
    return ok;
}

static int run_kernels(void *filled, struct string_list operands) {
    const struct kernels_options *options = filled;
    wt_error error = {0};
    json_t *rows = json_array();
    const bool ok = list_kernels(options, operands.items[0], rows, &error);
    for (size_t i = 0; options->format == FORMAT_JSON && i < json_array_size(rows); i++)
        json_object_del(json_array_get(rows, i), "parameter_bytes"); // a table's short form
    if (ok)
        print_listing(stdout, options->format, "kernels", columns, COUNT_OF(columns), rows);
    json_decref(rows);
    return ok ? EXIT_DONE : report_failure(&error);
}

const struct command kernels_command = {
    .name = "kernels",
    .summary = "which kernels does this file hold, and for which architectures?",
    .operands = "FILE",
    .fewest_operands = 1,
    .most_operands = 1,
    .description = "FILE is code of any kind that predict takes. sm_80 is machine code, and "
                   "compute_80 PTX.\nRegisters and static shared memory are those of the newest "
                   "machine code; JSON has them for each.",
    .example = "warptime kernels ./app\nwarptime kernels reduce.cu --gpu h100-sxm --format json",
    .groups = groups,
    .options_bytes = sizeof(struct kernels_options),
    .run = run_kernels,
};
