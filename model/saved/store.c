#include "model/saved/store.h"

#include "isa/base/arithmetic.h"
#include "isa/base/files.h"
#include "isa/base/parallel.h"

#include <inttypes.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>
#include <zlib.h>

enum { LARGEST_FILE_BYTES = 256 * MIB };

struct digest digest_of(struct text bytes) {
    const XXH128_hash_t hash = XXH3_128bits(bytes.at, bytes.length);
    struct digest digest;
    snprintf(digest.digits, sizeof digest.digits, "%016" PRIx64 "%016" PRIx64,
             (uint64_t)hash.high64, (uint64_t)hash.low64);
    return digest;
}

bool starts_with_digest(const char *name) {
    return strspn(name, "0123456789abcdef") == DIGEST_DIGITS;
}

static struct text page_of(const void *bytes, uint64_t size_bytes, uint64_t index) {
    const uint64_t offset = index * SAVED_PAGE_BYTES, left = size_bytes - offset;
    return (struct text){(const char *)bytes + offset,
                         left < SAVED_PAGE_BYTES ? left : SAVED_PAGE_BYTES};
}

// ---- Writing

static void gather(struct batch *batch, struct pending_file file) {
    batch->paths = batch->paths ? batch->paths : json_object();
    if (file.path && (json_object_get(batch->paths, file.path) || is_plain_file(file.path)))
        return;
    batch->is_out_of_memory |= !file.path || !ARRAY_PUSH(&batch->files, file);
    json_object_set_new_nocheck(batch->paths, file.path, json_true());
    batch->new_bytes += file.bytes.length;
}

void batch_add_file(struct batch *batch, const char *name, struct text bytes) {
    const char *path = name ? arena_printf(&batch->arena, "%s/%s", batch->folder, name) : NULL;
    gather(batch, (struct pending_file){path, bytes, .is_page = false});
}

static bool is_zeros(struct text page) {
    return page.at[0] == 0 && memcmp(page.at, page.at + 1, page.length - 1) == 0;
}

json_t *batch_add_pages(struct batch *batch, const void *bytes, uint64_t size_bytes) {
    json_t *pages = json_array();
    for (uint64_t i = 0; i < divide_up(size_bytes, SAVED_PAGE_BYTES); i++) {
        const struct text page = page_of(bytes, size_bytes, i);
        const struct digest digest = is_zeros(page) ? (struct digest){""} : digest_of(page);
        batch->is_out_of_memory |= json_array_append_new(pages, json_string(digest.digits)) != 0;
        if (digest.digits[0])
            gather(batch, (struct pending_file){arena_printf(&batch->arena, "%s/pages/%s.z",
                                                             batch->folder, digest.digits),
                                                page, .is_page = true});
    }
    return pages;
}

static bool write_page(const struct pending_file *file, wt_error *error) {
    uLongf size = compressBound(file->bytes.length);
    Bytef *packed = malloc(size);
    const bool is_packed = packed && compress2(packed, &size, (const Bytef *)file->bytes.at,
                                               file->bytes.length, Z_BEST_SPEED) == Z_OK;
    const bool ok = is_packed ? write_file(file->path, packed, size, error) : OUT_OF_MEMORY(error);
    free(packed);
    return ok;
}

struct writing {
    const struct batch *batch;
    atomic_bool has_failed;
    wt_error *error;
};

static bool write_pending(void *context, size_t index) {
    struct writing *writing = context;
    const struct pending_file *file = &writing->batch->files.items[index];
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s", TEXT_ARGS(folder_of(file->path)));
    mkdir(folder, ACCESSPERMS); // a failure shows in the next step
    wt_error error;
    const bool ok = file->is_page
                        ? write_page(file, &error)
                        : write_file(file->path, file->bytes.at, file->bytes.length, &error);
    if (!ok && !atomic_exchange(&writing->has_failed, true))
        *writing->error = error;
    return ok;
}

bool batch_write(struct batch *batch, unsigned threads, wt_error *error) {
    struct writing writing = {.batch = batch, .error = error};
    return (!batch->is_out_of_memory || OUT_OF_MEMORY(error)) &&
           parallel_for(batch->files.count, threads, write_pending, &writing);
}

void batch_free(struct batch *batch) {
    free(batch->files.items);
    json_decref(batch->paths);
    arena_free(&batch->arena);
}

// ---- Reading

bool fail_as_damaged(wt_error *error) {
    const wt_error cause = *error;
    return cause.status != WT_NO_MEMORY &&
           FAIL(error, "%s; the saved workload is not whole, so copy or save it again",
                cause.message);
}

static bool check(const char *path, bool is_whole, wt_error *error) {
    return is_whole || FAIL(error, "%s is cut or damaged", path);
}

static bool has_digest(struct text bytes, const char *digits) {
    return strncmp(digest_of(bytes).digits, digits, DIGEST_DIGITS) == 0;
}

// Git and editors on Windows change the ends of a text's lines, which is no damage.
static bool reload_as_text(const char *path, const char *digits, struct string *out) {
    wt_error error;
    string_free(out);
    return text_load(path, LARGEST_FILE_BYTES, out, &error) &&
           has_digest((struct text){out->bytes, out->length}, digits);
}

bool store_read_file(const char *folder, const char *name, const char *digits, struct string *out,
                     wt_error *error) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    if (bytes_load(path, LARGEST_FILE_BYTES, out, error) &&
        (has_digest((struct text){out->bytes, out->length}, digits) ||
         check(path, reload_as_text(path, digits, out), error)))
        return true;
    string_free(out);
    return fail_as_damaged(error);
}

static bool read_page(const char *folder, const char *digits, struct text page, wt_error *error) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/pages/%s.z", folder, digits);
    struct string packed = {0};
    uLongf size = page.length;
    const bool ok =
        bytes_load(path, (size_t)2 * SAVED_PAGE_BYTES, &packed, error) &&
        check(path,
              uncompress((Bytef *)page.at, &size, (Bytef *)packed.bytes, packed.length) == Z_OK &&
                  size == page.length && has_digest(page, digits),
              error);
    string_free(&packed);
    return ok || fail_as_damaged(error);
}

bool store_read_pages(const char *folder, const json_t *pages, void *bytes, uint64_t size_bytes,
                      wt_error *error) {
    for (uint64_t i = 0; i < divide_up(size_bytes, SAVED_PAGE_BYTES); i++) {
        const char *digits = json_string_value(json_array_get(pages, i));
        if (!digits || (digits[0] && !starts_with_digest(digits)))
            return FAIL(error, "a list of pages is not valid") || fail_as_damaged(error);
        if (digits[0] && !read_page(folder, digits, page_of(bytes, size_bytes, i), error))
            return false;
    }
    return true;
}
