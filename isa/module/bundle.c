// Source is told by its name, and anything else by its contents.
#include "isa/module/bundle.h"

#include "isa/base/files.h"
#include "isa/module/names.h"
#include "isa/toolchain/cache.h"
#include "isa/toolchain/scratch.h"

#include <stdlib.h>
#include <string.h>

static struct text text_in(const struct string *string) {
    return (struct text){string_chars(string), string->length};
}

static bool copy_strings(struct arena *arena, struct string_list *list) {
    const char **items = (const char **)arena_alloc(arena, list->count + 1, sizeof *items);
    for (size_t i = 0; items && i < list->count; i++)
        if (!(items[i] = arena_text(arena, text_of(list->items[i]))))
            return false;
    list->items = items;
    return items != NULL;
}

static struct bundle *bundle_create(const struct compilation *request, wt_error *error) {
    struct bundle *bundle = calloc(1, sizeof *bundle);
    if (bundle) {
        pthread_mutex_init(&bundle->lock, NULL);
        bundle->request = *request;
        bundle->request.contents = (struct text){0};
        bundle->request.path = arena_text(&bundle->arena, text_of(request->path));
        if (bundle->request.path && copy_strings(&bundle->arena, &bundle->request.defines) &&
            copy_strings(&bundle->arena, &bundle->request.flags))
            return bundle;
    }
    bundle_free(bundle);
    (void)OUT_OF_MEMORY(error);
    return NULL;
}

void bundle_free(struct bundle *bundle) {
    if (!bundle)
        return;
    for (size_t i = 0; i < bundle->instances.count; i++)
        bundle_free(bundle->instances.items[i]);
    for (size_t i = 0; i < bundle->kernels.count; i++)
        free((void *)bundle->kernels.items[i].units.items);
    for (size_t i = 0; i < bundle->units.count; i++)
        unit_free(bundle->units.items[i]);
    free((void *)bundle->instances.items);
    free(bundle->kernels.items);
    free((void *)bundle->units.items);
    string_free(&bundle->contents);
    string_free(&bundle->ptx);
    pthread_mutex_destroy(&bundle->lock);
    arena_free(&bundle->arena);
    free(bundle);
}

const struct bundled_kernel *bundle_kernel_named(const struct bundle *bundle,
                                                 const char *linker_name) {
    for (size_t i = 0; i < bundle->kernels.count; i++)
        if (strcmp(bundle->kernels.items[i].name, linker_name) == 0)
            return &bundle->kernels.items[i];
    return NULL;
}

static const char *name_at(const void *bundle, size_t kernel) {
    return ((const struct bundle *)bundle)->kernels.items[kernel].name;
}

const struct bundled_kernel *bundle_find_kernel(const struct bundle *bundle, const char *name,
                                                wt_error *error) {
    const struct kernel_names names = {bundle, bundle->kernels.count, name_at};
    size_t kernel = 0;
    return find_kernel(names, name, &kernel, error) ? &bundle->kernels.items[kernel] : NULL;
}

// Takes the unit over. NULL stands for a failure to make it.
static bool add_unit(struct bundle *bundle, struct unit *unit, wt_error *error) {
    if (!unit || ARRAY_PUSH(&bundle->units, unit))
        return unit != NULL;
    unit_free(unit);
    return OUT_OF_MEMORY(error);
}

// `slots` is a hash table of kernels' positions plus one, since libraries hold tens of thousands.
static bool add_kernel(struct bundle *bundle, struct unit *unit, const char *name, size_t *slots,
                       size_t slot_count) {
    size_t at = XXH3_64bits(name, strlen(name)) % slot_count;
    while (slots[at] && strcmp(bundle->kernels.items[slots[at] - 1].name, name) != 0)
        at = (at + 1) % slot_count;
    if (!slots[at]) {
        if (!ARRAY_PUSH(&bundle->kernels, (struct bundled_kernel){.name = name}))
            return false;
        slots[at] = bundle->kernels.count;
    }
    return ARRAY_PUSH(&bundle->kernels.items[slots[at] - 1].units, unit);
}

static bool gather_kernels(struct bundle *bundle, wt_error *error) {
    size_t slot_count = 1;
    for (size_t i = 0; i < bundle->units.count; i++)
        slot_count += 2 * bundle->units.items[i]->kernels.count;
    size_t *slots = calloc(slot_count, sizeof *slots);
    bool ok = slots != NULL;
    for (size_t i = 0; ok && i < bundle->units.count; i++) {
        struct unit *unit = bundle->units.items[i];
        for (size_t k = 0; ok && k < unit->kernels.count; k++)
            ok = add_kernel(bundle, unit, unit->kernels.items[k], slots, slot_count);
    }
    free(slots);
    return ok || OUT_OF_MEMORY(error);
}

static struct bundle *finish(struct bundle *bundle, bool ok, wt_error *error) {
    if (ok && gather_kernels(bundle, error))
        return bundle;
    bundle_free(bundle);
    return NULL;
}

static bool add_source(struct bundle *bundle, struct toolchain *tools) {
    wt_error *error = tools->error;
    struct compiled_source compiled = {0};
    const bool is_compiled = toolchain_compile(tools, bundle->instance, &compiled);
    bundle->origin = FROM_SOURCE;
    bundle->contents = compiled.cubin;
    bundle->ptx = compiled.ptx;
    bundle->has_other_arch_macro = compiled.has_other_arch_macro;
    const char *path = bundle->request.path;
    const char *label = arena_printf(&bundle->arena, "the PTX of %s", path);
    if (!is_compiled || !(label || OUT_OF_MEMORY(error)))
        return false;
    if (compiled.cubin.length == 0)
        return add_unit(bundle,
                        unit_of_only_ptx(text_in(&bundle->ptx), label, tools->why_unable, tools),
                        error);
    return add_unit(bundle, unit_of_only_cubin(text_in(&bundle->contents), tools), error) &&
           add_unit(bundle, unit_of_ptx(text_in(&bundle->ptx), label, error), error);
}

static bool add_dump(struct bundle *bundle, wt_error *error) {
    struct lines rest = {.rest = text_in(&bundle->contents)};
    for (struct dumped_cubin dump; take_dumped_cubin(&rest, &dump);) {
        const char *label =
            arena_printf(&bundle->arena, "%s from line %u", bundle->request.path, dump.first_line);
        if (text_contains(dump.code, "Function") &&
            !((label || OUT_OF_MEMORY(error)) &&
              add_unit(bundle, unit_of_dump(&dump, label, error), error)))
            return false;
    }
    return true;
}

static bool add_text(struct bundle *bundle, struct toolchain *tools) {
    text_remove_decoration(&bundle->contents);
    const struct text text = text_in(&bundle->contents);
    const char *path = bundle->request.path;
    bundle->origin = looks_like_ptx(text) ? FROM_PTX : FROM_MACHINE_CODE;
    if (bundle->origin == FROM_PTX)
        return add_unit(bundle, unit_of_only_ptx(text, path, "", tools), tools->error);
    if (is_dump(text))
        return add_dump(bundle, tools->error);
    return add_unit(bundle, unit_of_listing(text, path, tools->error), tools->error);
}

static bool add_extracted(struct bundle *bundle, const struct packed_files *file, wt_error *error) {
    const bool is_ptx = text_ends_with(file->name, ".ptx");
    const char *label = arena_printf(&bundle->arena, "%s in %s", is_ptx ? "the PTX" : "a cubin",
                                     bundle->request.path);
    if (!label)
        return OUT_OF_MEMORY(error);
    struct unit *unit = (is_ptx ? unit_of_ptx : unit_of_cubin)(file->contents, label, error);
    if (unit)
        unit->is_specific |= text_ends_with(file->name, "a.cubin");
    return add_unit(bundle, unit, error);
}

static bool add_container(struct bundle *bundle, struct text file, struct toolchain *tools) {
    const char *path = bundle->request.path;
    bundle->origin = FROM_CONTAINER;
    const enum outcome outcome = toolchain_extract(tools, file, &bundle->contents);
    if (outcome == UNABLE && strstr(tools->why_unable, "does not contain device code"))
        return FAIL(tools->error, "%s holds no GPU code; give a file that nvcc compiled", path);
    if (outcome == UNABLE)
        return FAIL(tools->error,
                    "%s: its GPU code is read with cuobjdump, and %s; give its .cu, .ptx or "
                    ".cubin file",
                    path, tools->why_unable);
    bool ok = outcome == DONE;
    for (struct packed_files files = {.rest = text_in(&bundle->contents)};
         ok && packed_files_next(&files);)
        ok = add_extracted(bundle, &files, tools->error);
    return ok && (bundle->units.count > 0 ||
                  FAIL(tools->error,
                       "%s holds no PTX, and no cubin for this card; `warptime kernels` lists what "
                       "it has",
                       path));
}

static bool add_bytes(struct bundle *bundle, struct string *bytes, struct toolchain *tools) {
    const char *path = bundle->request.path;
    wt_error *error = tools->error;
    enum binary_kind kind = NOT_BINARY;
    if (bundle->request.defines.count > 0)
        return FAIL(error, "-D needs a .cu file, and %s is already compiled", path);
    if (!binary_kind_of(text_in(bytes), &kind, error)) {
        error_locate(error, "%s", path);
        return false;
    }
    if (kind == BINARY_CONTAINER)
        return add_container(bundle, text_in(bytes), tools);
    if (kind == NOT_BINARY)
        return text_decode(bytes->bytes, bytes->length, path, TOOL_FILE_LIMIT_BYTES,
                           &bundle->contents, error) &&
               add_text(bundle, tools);
    bundle->origin = FROM_MACHINE_CODE;
    bundle->contents = *bytes;
    *bytes = (struct string){0};
    return add_unit(bundle, unit_of_only_cubin(text_in(&bundle->contents), tools), error);
}

static bool read_contents(const struct compilation *request, struct string *bytes,
                          wt_error *error) {
    if (request->contents.at) {
        string_add_bytes(bytes, request->contents.at, request->contents.length);
        return !bytes->is_out_of_memory || OUT_OF_MEMORY(error);
    }
    const size_t limit_bytes =
        is_plain_file(request->path) ? CODE_FILE_LIMIT_BYTES : TOOL_FILE_LIMIT_BYTES;
    return bytes_load(request->path, limit_bytes, bytes, error);
}

struct bundle *bundle_open(const struct compilation *request, struct cancel cancel,
                           wt_error *error) {
    struct bundle *bundle = bundle_create(request, error);
    if (!bundle)
        return NULL;
    struct toolchain tools = {.request = &bundle->request, .cancel = cancel, .error = error};
    struct string bytes = {0};
    const bool is_source = !request->contents.at && is_source_path(request->path);
    const bool ok =
        read_contents(request, &bytes, error) &&
        (is_source ? add_source(bundle, &tools) : add_bytes(bundle, &bytes, &tools)) &&
        (request->flags.count == 0 || bundle_is_compiled_here(bundle) ||
         FAIL(error, "--flag needs a .cu or .ptx file, and %s is already compiled", request->path));
    string_free(&bytes);
    return finish(bundle, ok, error);
}

struct bundle *bundle_of_text(struct string *text, const char *label, unsigned sm_version,
                              wt_error *error) {
    const struct compilation request = {
        .path = label, .sm_version = sm_version, .no_toolchain = true};
    struct bundle *bundle = bundle_create(&request, error);
    if (!bundle) {
        string_free(text);
        return NULL;
    }
    bundle->contents = *text;
    struct toolchain tools = {.request = &bundle->request, .error = error};
    return finish(bundle, add_text(bundle, &tools), error);
}

struct bundle *bundle_instantiate(struct bundle *bundle, const char *instance, struct cancel cancel,
                                  wt_error *error) {
    for (size_t i = 0; i < bundle->instances.count; i++)
        if (strcmp(bundle->instances.items[i]->instance, instance) == 0)
            return bundle->instances.items[i];
    struct bundle *added = bundle_create(&bundle->request, error);
    if (!added)
        return NULL;
    added->instance = arena_text(&added->arena, text_of(instance));
    struct toolchain tools = {.request = &added->request, .cancel = cancel, .error = error};
    const bool has_room =
        (added->instance && ARRAY_RESERVE(&bundle->instances, bundle->instances.count + 1)) ||
        OUT_OF_MEMORY(error);
    added = finish(added, has_room && add_source(added, &tools), error);
    if (added)
        bundle->instances.items[bundle->instances.count++] = added;
    return added;
}
