// Launches are saved from a device, and replayed once it is gone. What they compute shows whether
// they found the same memory.
#include "model/runtime/runtime.h"
#include "model/saved/folder.h"
#include "model/study/job.h"
#include "tests/support/scratch.h"
#include "tests/support/snippet.h"

#include <criterion/criterion.h>
#include <glob.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#define KERNEL(name, body)                                               \
    ".entry " name "(.param .u64 out, .param .u64 in) {\n"               \
    ".reg .u32 i, t, x, y, z, w; .reg .u64 a, b;\n"                      \
    "mov.u32 t, %tid.x; mov.u32 i, %ctaid.x; mad.lo.u32 i, i, 256, t;\n" \
    "ld.param.u64 a, [out]; ld.param.u64 b, [in]; mad.wide.u32 a, i, 4, a;\n" body "ret; }\n"
#define LOAD_OWN "mad.wide.u32 b, i, 4, b; ld.u32 x, [b];\n"

// clang-format off
static const char ptx[] =
    ".version 6.0\n.target sm_30\n.address_size 64\n"
    ".const .align 4 .u32 bias = 100;\n"
    ".global .align 4 .u32 scale = 1;\n"
    ".extern .func (.param .b64 r) malloc(.param .b64 n);\n"
    KERNEL("copy", LOAD_OWN "st.u32 [a], x;\n")
    KERNEL("overlap", "st.u32 [a], i;" LOAD_OWN "add.u32 x, x, 1; st.u32 [a], x;\n")
    KERNEL("follow", "ld.u64 b, [b];" LOAD_OWN "st.u32 [a], x;\n")
    KERNEL("weigh", "ld.const.u32 x, [bias]; ld.global.u32 y, [scale]; mad.lo.u32 x, i, y, x;\n"
                    "st.u32 [a], x;\n")
    KERNEL("look_up", "tex.1d.v4.u32.s32 {x, y, z, w}, [b, {i}]; st.u32 [a], x;\n")
    KERNEL("take", "{ .param .b64 n; .param .b64 r; st.param.b64 [n], 16;\n"
                   "call.uni (r), malloc, (n); ld.param.b64 b, [r]; } st.u32 [a], b;\n");
// clang-format on

enum { BLOCK = 256, WORDS = 512 * BLOCK, BYTES = WORDS * 4 };

static struct save_options options = {.folder = "saved"};
static struct unfinished_folder folder;
static wt_device *device;
static wt_loaded_module *module;
static uint32_t blocks = WORDS / BLOCK;
static wt_error error;

static void enter(void) {
    scratch_enter();
    cr_assert(folder_begin(&folder, &options, &error), "%s", error.message);
    char *request = json_answer( // with 1 MiB of L2
        json_pack("{ss so}", "gpu", "gtx960", "save", folder_request(&folder)), &error);
    device = wt_device_create(request, &error);
    wt_text_free(request);
    cr_assert(device, "%s", error.message);
    module = wt_device_load(
        device, wt_module_parse(ptx, sizeof ptx - 1, "k.ptx", wt_device_gpu(device), &error),
        &error);
    cr_assert(module, "%s", error.message);
}

TestSuite(saved, .init = enter, .fini = scratch_leave);

static void finish(void) {
    wt_device_free(device);
    cr_assert(folder_finish(&folder, json_pack("{ss}", "gpu", "gtx960"), false, &error), "%s",
              error.message);
    folder_end(&folder);
}

// Word i holds i * factor.
static uint32_t *allocate(uint32_t words, uint32_t factor) {
    uint64_t address = 0;
    cr_assert(wt_device_alloc(device, words * sizeof words, WT_MEMORY_DEVICE, &address, &error));
    uint32_t *data = (uint32_t *)host_pointer(address);
    for (uint32_t i = 0; i < words; i++)
        data[i] = i * factor;
    return data;
}

static double try_launch(const char *name, void *out, void *in, bool is_cooperative) {
    wt_function *function = wt_device_function(device, module, name, &error);
    cr_assert(function, "%s", error.message);
    const wt_call call = {.size = sizeof call,
                          .launch = {.grid = {blocks}, .block = {BLOCK}},
                          .parameters = (void *[]){&out, &in},
                          .is_cooperative = is_cooperative};
    const wt_result *result = wt_device_launch(device, function, &call, &(wt_order){0}, &error);
    cr_assert(result, "%s", error.message);
    return result->duration_us;
}

static double launch(const char *name, void *out, void *in) {
    return try_launch(name, out, in, false);
}

static uint32_t crc_of(const uint32_t *data, size_t words) {
    return (uint32_t)crc32_z(0, (const Bytef *)data, words * sizeof *data);
}

struct replayed {
    bool is_done;
    double duration_us, dram_read_bytes;
    size_t warning_count;
    uint32_t crc32; // of the first parameter's buffer
};

static struct replayed try_replay(struct launch_text typed) {
    struct workload workload = {0};
    struct code_cache *cache =
        code_cache_create(&(struct run_options){.no_toolchain = true}, &error);
    struct job job;
    wt_result *result = NULL;
    if (launches_resolve("saved", &typed, NULL, &workload, &error) &&
        job_prepare(&job, workload.launches.items, cache, &error)) {
        result = job_predict(&job, &(wt_options){.checksums = true}, &error);
        job_free(&job);
    }
    struct replayed replayed = {0};
    if (result)
        replayed = (struct replayed){true, result->duration_us,
                                     wt_result_metric(result, "dram_read_bytes"),
                                     result->warning_count, 0};
    for (size_t i = 0; result && i < result->buffer_count; i++)
        replayed.crc32 =
            result->buffers[i].argument == 0 ? result->buffers[i].crc32 : replayed.crc32;
    wt_result_free(result);
    code_cache_free(cache);
    workload_free(&workload);
    return replayed;
}

static struct replayed replay(struct launch_text typed) {
    const struct replayed replayed = try_replay(typed);
    cr_assert(replayed.is_done, "%s", error.message);
    return replayed;
}

#define NAMED(...) ((struct launch_text){.name = __VA_ARGS__})

// On the card that ran it, and on another.
static void assert_replays(const char *name, const uint32_t *out, size_t words) {
    const uint32_t crc = crc_of(out, words);
    finish();
    cr_assert_eq(replay(NAMED(name)).crc32, crc);
    cr_assert_eq(replay(NAMED(name, .gpu = "v100")).crc32, crc);
}

static size_t count_files(const char *pattern) {
    glob_t found;
    const size_t count = glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    globfree(&found);
    return count;
}

Test(saved, aliased_and_offset_pointers_stay_so) {
    uint32_t *data = allocate(WORDS + 100, 7);
    launch("overlap", data + 100, data + 100);
    cr_assert_eq(data[105], 6);
    assert_replays("overlap-1", data, WORDS + 100);
}

Test(saved, stored_pointers_lead_where_they_did) {
    uint32_t *target = allocate(WORDS + 3, 5), *out = allocate(WORDS, 0), *table = allocate(2, 0);
    memcpy(table, &(uint32_t *){target + 3}, sizeof target);
    launch("follow", out, table);
    cr_assert_eq(out[1], 20);
    assert_replays("follow-1", out, WORDS);
}

Test(saved, variables_hold_what_the_program_put_there) {
    wt_range bias, scale;
    cr_assert(wt_device_variable(device, module, "bias", &bias, &error));
    cr_assert(wt_device_variable(device, module, "scale", &scale, &error));
    *host_pointer(bias.address) = 9;
    *host_pointer(scale.address) = 3;
    uint32_t *out = allocate(WORDS, 0);
    launch("weigh", out, NULL);
    cr_assert_eq(out[2], 15);
    assert_replays("weigh-1", out, WORDS);
}

Test(saved, textures_keep_their_handles) {
    allocate(1, 0); // which is not saved, and so leaves a gap among the numbers
    const wt_image image = {.size = sizeof image,
                            .address = (uintptr_t)allocate(WORDS, 11),
                            .kind = WT_CHANNEL_UNSIGNED,
                            .channel_bytes = 4,
                            .channels = 1,
                            .width = WORDS,
                            .is_in_buffer = true};
    uint64_t handle = 0;
    cr_assert(wt_device_add_texture(device, &image, &(wt_sampler){.size = sizeof(wt_sampler)},
                                    &handle, &error));
    uint32_t *out = allocate(WORDS, 0);
    launch("look_up", out, host_pointer(handle));
    cr_assert_eq(out[2], 22);
    assert_replays("look_up-1", out, WORDS);
}

Test(saved, the_heap_goes_on_from_where_it_was) {
    blocks = 1;
    uint32_t *out = allocate(BLOCK, 0);
    launch("take", out, NULL);
    const uint32_t first = out[0];
    launch("take", out, NULL);
    cr_assert_neq(out[0], first);
    assert_replays("take-2", out, BLOCK);
}

Test(saved, a_launch_finds_the_caches_as_they_were_unless_told_otherwise) {
    blocks /= 4;
    uint32_t *in = allocate(WORDS, 1), *out = allocate(WORDS, 0);
    const double first_us = launch("copy", out, in), second_us = launch("copy", out, in);
    cr_assert_lt(second_us, first_us);
    finish();
    cr_assert_eq(replay(NAMED("copy-1")).duration_us, first_us);
    cr_assert_eq(replay(NAMED("copy-2")).duration_us, second_us);
    cr_assert_eq(replay(NAMED("copy-2", .gpu = "v100")).dram_read_bytes, 0);
    cr_assert_geq(replay(NAMED("copy-2", .cache = "cold")).dram_read_bytes, BYTES / 4.0);
    cr_assert_eq(replay(NAMED("copy-1", .cache = "warm")).dram_read_bytes, 0);
}

Test(saved, a_smaller_l2_holds_less_of_what_was_there) {
    blocks /= 2;
    uint32_t *in = allocate(WORDS, 1), *out = allocate(WORDS, 0);
    launch("copy", out, in);
    launch("copy", out, in);
    finish();
    const char *const smaller[] = {"l2.size_kib=128"};
    cr_assert_eq(replay(NAMED("copy-2")).dram_read_bytes, 0);
    cr_assert_geq(replay(NAMED("copy-2", .settings = {smaller, 1})).dram_read_bytes, BYTES / 2.0);
}

Test(saved, repeats_unused_memory_zeros_and_equal_pages_take_no_room) {
    blocks = 1;
    allocate(WORDS, 3);
    uint32_t *in = allocate(WORDS, 1), *twin = allocate(WORDS, 1), *zeros = allocate(WORDS, 0);
    for (int i = 0; i < 5; i++)
        launch("copy", twin, in);
    launch("copy", zeros, zeros);
    finish();
    const char *index = file_text("saved/workload.cfg");
    assert_mentions(index, "calls = \"2-5\"");
    cr_assert_eq(count_files("saved/snapshots/*"), 3);
    glob_t pages;
    size_t large_count = 0;
    cr_assert_eq(glob("saved/pages/*", 0, NULL, &pages), 0);
    for (size_t i = 0; i < pages.gl_pathc; i++) {
        struct stat facts;
        cr_assert(stat(pages.gl_pathv[i], &facts) == 0 && facts.st_size < SAVED_PAGE_BYTES / 2);
        large_count += facts.st_size > KIB; // the rest tell what L2 held
    }
    globfree(&pages);
    cr_assert_eq(large_count, BYTES / SAVED_PAGE_BYTES);
}

static void end_lines_with(const char *pattern, const char *line_end) {
    glob_t found;
    cr_assert_eq(glob(pattern, 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct string changed = {0};
        for (struct lines lines = {.rest = text_of(file_text(found.gl_pathv[i]))};
             lines_next(&lines);)
            string_printf(&changed, "%.*s%s", TEXT_ARGS(lines.line), line_end);
        put_file(found.gl_pathv[i], changed.bytes);
        string_free(&changed);
    }
    globfree(&found);
}

Test(saved, text_may_get_other_line_ends_but_no_other_change) {
    blocks = 1;
    uint32_t *out = allocate(BLOCK, 0);
    launch("copy", out, allocate(BLOCK, 1));
    const uint32_t crc = crc_of(out, BLOCK);
    finish();
    end_lines_with("saved/workload.cfg", "\r\n");
    end_lines_with("saved/kernels/*", "\r\n");
    end_lines_with("saved/snapshots/*", "\r\n");
    cr_assert_eq(replay(NAMED("copy-1")).crc32, crc);
    end_lines_with("saved/kernels/*", " \n");
    cr_assert_not(try_replay(NAMED("copy-1")).is_done);
    assert_mentions(error.message, ".ptx is cut or damaged");
}

Test(saved, calls_through_pointers_get_a_warning_on_other_code) {
    struct string listing = snippet_listing(
        (struct snippet){.parameters = "8 8",
                         .code = "IADD3 R2, RZ, 0x30, RZ\nMOV R3, RZ\nCALL.ABS.NOINC R2\nEXIT\n"});
    put_file("other.sass", listing.bytes);
    string_free(&listing);
    blocks = 1;
    launch("copy", allocate(BLOCK, 0), allocate(BLOCK, 1));
    finish();
    cr_assert_eq(replay(NAMED("copy-1", .gpu = "h100-sxm")).warning_count, 0);
    cr_assert_eq(
        replay(NAMED("copy-1", .gpu = "h100-sxm", .code = "../other.sass", .kernel = "snippet"))
            .warning_count,
        1);
}

Test(saved, what_does_not_suit_the_launch_is_refused) {
    blocks = 32;
    try_launch("copy", allocate(WORDS, 0), allocate(32 * BLOCK, 1), true);
    finish();
    cr_assert_not(try_replay(NAMED("copy-1", .gpu = "gt640")).is_done);
    assert_mentions(error.message, "cooperative launch has 32 blocks");
    cr_assert_not(try_replay(NAMED("copy-1", .grid = "33")).is_done);
    cr_assert_eq(error.status, WT_KERNEL_FAULT);
    cr_assert_not(try_replay(NAMED("copy-1", .arguments = {(const char *[]){"i32:1"}, 1})).is_done);
    assert_mentions(error.message, "drop --arg");
}
