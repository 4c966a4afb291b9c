#include "model/runtime/runtime.h"
#include "tests/support/scratch.h"

#include <criterion/criterion.h>
#include <stdlib.h>

#define PROLOGUE                                                          \
    ".reg .u32 i, t, x, n; .reg .u64 a, b; .reg .pred p;\n"               \
    "mov.u32 t, %tid.x; mov.u32 i, %ctaid.x; mad.lo.u32 i, i, 256, t;\n"  \
    "ld.param.u64 a, [out]; ld.param.u64 b, [in]; ld.param.u32 n, [k];\n" \
    "cvta.to.global.u64 a, a; cvta.to.global.u64 b, b; mad.wide.u32 a, i, 4, a;\n"
#define KERNEL(name, body) \
    ".entry " name "(.param .u64 out, .param .u64 in, .param .u32 k) {\n" PROLOGUE body "ret; }\n"
#define LOAD_OWN "mad.wide.u32 b, i, 4, b; ld.global.u32 x, [b];\n"

// clang-format off
static const char ptx[] =
    ".version 6.0\n.target sm_30\n.address_size 64\n"
    ".const .align 4 .u32 bias = 100;\n"
    ".global .align 4 .u32 total;\n"
    ".global .b8 greeting[4] = {104, 105, 10, 0};\n"
    ".extern .func (.param .b32 r) vprintf(.param .b64 f, .param .b64 v);\n"
    KERNEL("greet", "cvta.global.u64 a, greeting; { .param .b64 f; .param .b64 v; .param .b32 r;\n"
                    "st.param.b64 [f], a; st.param.b64 [v], 0; call.uni (r), vprintf, (f, v); }\n")
    KERNEL("add", LOAD_OWN "add.u32 x, x, n; st.global.u32 [a], x;\n")
    KERNEL("count", "ld.const.u32 x, [bias]; red.global.add.u32 [total], x;\n")
    KERNEL("halve", LOAD_OWN "again: setp.le.u32 p, x, 1; @p bra done; shr.u32 x, x, 1;\n"
                    "add.u32 n, n, 1; bra again; done: st.global.u32 [a], n;\n")
    KERNEL("gather", "mad.wide.u32 b, i, 4, b; ld.global.u32 x, [b]; sub.u32 x, x, i;\n"
                     "mad.wide.s32 b, x, 4, b; ld.global.u32 x, [b]; st.global.u32 [a], x;\n");
// clang-format on

enum { BLOCK = 256, WORDS = 64 * BLOCK, BYTES = WORDS * 4 };

static wt_device *device;
static wt_loaded_module *module;
static wt_error error;

static void open_device(const char *request) {
    device = wt_device_create(request, &error);
    cr_assert(device, "%s", error.message);
    module = wt_device_load(
        device, wt_module_parse(ptx, sizeof ptx - 1, "k.ptx", wt_device_gpu(device), &error),
        &error);
    cr_assert(module, "%s", error.message);
}

static void enter(void) {
    scratch_enter();
    open_device("{\"gpu\": \"gtx960\", \"log\": \"log\"}"); // with 1 MiB of L2
}

static void leave(void) {
    wt_device_free(device);
    scratch_leave();
}

TestSuite(device, .init = enter, .fini = leave);

static uint32_t *allocate(size_t bytes, wt_memory_kind kind) {
    uint64_t address = 0;
    cr_assert(wt_device_alloc(device, bytes, kind, &address, &error), "%s", error.message);
    return (uint32_t *)host_pointer(address);
}

static wt_pitched at(const void *pointer) {
    return (wt_pitched){.address = (uintptr_t)pointer};
}

static bool copy(void *to, const void *from, size_t bytes) {
    return wt_device_copy(device, at(to), at(from), (wt_extent){.row_bytes = bytes},
                          &(wt_order){.is_synchronous = true}, &error);
}

static void clear(void *to, size_t bytes) {
    cr_assert(wt_device_fill(device, at(to), 0, 1, (wt_extent){.row_bytes = bytes}, &(wt_order){0},
                             &error));
}

static const wt_result *try_launch(const char *name, wt_call call, void *out, void *in,
                                   uint32_t k) {
    wt_function *function = wt_device_function(device, module, name, &error);
    cr_assert(function, "%s", error.message);
    call.size = sizeof call;
    call.parameters = (void *[]){&out, &in, &k};
    return wt_device_launch(device, function, &call, &(wt_order){0}, &error);
}

static const wt_result *launch(const char *name, void *out, void *in, uint32_t k) {
    const wt_call call = {.launch = {.grid = {WORDS / BLOCK}, .block = {BLOCK}}};
    const wt_result *result = try_launch(name, call, out, in, k);
    cr_assert(result, "%s", error.message);
    return result;
}

static size_t count_in_log(const char *part) {
    size_t count = 0;
    for (const char *rest = file_text("log"); (rest = strstr(rest, part)) != NULL; rest++)
        count++;
    return count;
}

static size_t timings(void) {
    return count_in_log("\"prediction\"");
}

static double dram_reads(const wt_result *result) {
    return wt_result_metric(result, "dram_read_bytes");
}

Test(device, values_pass_from_copy_to_kernel_to_kernel_to_copy) {
    static uint32_t host[WORDS];
    for (uint32_t i = 0; i < WORDS; i++)
        host[i] = 3 * i;
    uint32_t *a = allocate(BYTES, WT_MEMORY_DEVICE), *b = allocate(BYTES, WT_MEMORY_DEVICE);
    cr_assert(copy(a, host, BYTES));
    launch("add", b, a, 5);
    launch("add", b, b, 7);
    cr_assert(copy(host, b, BYTES));
    for (uint32_t i = 0; i < WORDS; i++)
        cr_assert_eq(host[i], 3 * i + 12);
    cr_assert_eq(count_in_log("pageable>device"), 1);
    cr_assert_eq(count_in_log("device>pageable"), 1);
}

Test(device, variables_are_found_before_any_launch_and_last) {
    wt_range bias, total;
    cr_assert(wt_device_variable(device, module, "bias", &bias, &error), "%s", error.message);
    cr_assert(wt_device_variable(device, module, "total", &total, &error));
    launch("count", NULL, NULL, 0);
    cr_assert(copy(host_pointer(bias.address), &(uint32_t){1}, 4));
    launch("count", NULL, NULL, 0);
    uint32_t sum = 0;
    cr_assert(copy(&sum, host_pointer(total.address), 4));
    cr_assert_eq(sum, 101 * WORDS);
    cr_assert_not(wt_device_release(device, total.address, &error));
    cr_assert_not(wt_device_variable(device, module, "none", &total, &error));
    cr_assert_eq(wt_device_failure(device), WT_FAILURE_NOT_FOUND);
}

Test(device, l2_keeps_what_came_last) {
    static uint32_t host[WORDS];
    uint32_t *a = allocate(BYTES, WT_MEMORY_DEVICE), *b = allocate(BYTES, WT_MEMORY_DEVICE);
    uint32_t *large = allocate(2 * MIB, WT_MEMORY_DEVICE);
    cr_assert_geq(dram_reads(launch("add", b, a, 0)), BYTES, "never touched");
    cr_assert_eq(dram_reads(launch("add", a, b, 0)), 0, "written by a kernel");
    clear(large, 2 * MIB);
    cr_assert_geq(dram_reads(launch("add", b, a, 0)), BYTES, "pushed out");
    clear(large, 2 * MIB);
    cr_assert(copy(a, host, BYTES));
    cr_assert_eq(dram_reads(launch("add", b, a, 0)), 0, "uploaded");
}

// Measured on an H100 with validation/microbench/carry_over.cu.
Test(device, written_lines_stream_nearly_as_fast_as_lines_that_were_read) {
    enum { LARGE = 4 * MIB };
    wt_device_free(device);
    open_device("{\"gpu\": \"h100-sxm\"}");
    uint32_t *a = allocate(LARGE, WT_MEMORY_DEVICE);
    const wt_call call = {.launch = {.grid = {LARGE / 4 / BLOCK}, .block = {BLOCK}}};
    uint32_t *b = allocate(LARGE, WT_MEMORY_DEVICE);
    try_launch("add", call, b, a, 0);
    const double after_reading_us = try_launch("add", call, b, a, 0)->duration_us;
    clear(a, LARGE);
    cr_assert_lt(try_launch("add", call, b, a, 0)->duration_us, 1.08 * after_reading_us);
}

// Measured with the same program.
Test(device, a_large_upload_neither_fills_nor_empties_an_h100s_l2) {
    enum { LARGE = 64 * MIB };
    static uint32_t host[LARGE / 4];
    wt_device_free(device);
    open_device("{\"gpu\": \"h100-sxm\"}");
    uint32_t *a = allocate(BYTES, WT_MEMORY_DEVICE), *b = allocate(BYTES, WT_MEMORY_DEVICE);
    uint32_t *large = allocate(LARGE, WT_MEMORY_DEVICE);
    cr_assert(copy(a, host, BYTES) && copy(large, host, LARGE));
    cr_assert_eq(dram_reads(launch("add", b, a, 0)), 0);
    cr_assert_geq(dram_reads(launch("add", b, large + (LARGE - BYTES) / 4, 0)), BYTES);
}

// Each sweep pushes out what the last one left, just before it gets there.
Test(device, a_sampled_sweep_a_little_larger_than_l2_finds_nothing) {
    enum { LARGE = 56 * MIB };
    wt_device_free(device);
    open_device("{\"gpu\": \"h100-sxm\"}");
    uint32_t *a = allocate(LARGE, WT_MEMORY_DEVICE);
    clear(a, LARGE);
    const wt_call call = {.launch = {.grid = {LARGE / 4 / BLOCK}, .block = {BLOCK}}};
    const wt_result *result = try_launch("add", call, a, a, 0);
    cr_assert(result->is_sampled);
    cr_assert_gt(dram_reads(result), 0.95 * LARGE);
}

Test(device, a_kernel_writes_back_the_dirty_lines_of_earlier_work) {
    static uint32_t host[MIB / 2];
    uint32_t *a = allocate(BYTES, WT_MEMORY_DEVICE), *large = allocate(2 * MIB, WT_MEMORY_DEVICE);
    cr_assert(copy(large, host, 2 * MIB));
    cr_assert_eq(wt_result_metric(launch("add", a, a, 0), "dram_write_bytes"), 0);
    clear(large, 2 * MIB);
    cr_assert_gt(wt_result_metric(launch("add", a, a, 0), "dram_write_bytes"), BYTES / 2.0);
}

Test(device, swapped_buffers_and_a_counter_are_repeats) {
    uint32_t *buffers[] = {allocate(BYTES, WT_MEMORY_DEVICE), allocate(BYTES, WT_MEMORY_DEVICE)};
    for (uint32_t step = 0; step < 20; step++)
        launch("add", buffers[step % 2], buffers[1 - step % 2], step);
    cr_assert_eq(timings(), 2, "once with cold caches, once with warm");
    cr_assert_eq(count_in_log("\"repeat\":true"), 18);
    cr_assert_eq(buffers[1][WORDS - 1], 19 * 20 / 2);
}

Test(device, data_that_changes_a_path_is_timed_afresh) {
    uint32_t *a = allocate(BYTES, WT_MEMORY_DEVICE), *b = allocate(BYTES, WT_MEMORY_DEVICE);
    launch("halve", b, a, 0);
    const double short_us = launch("halve", b, a, 0)->duration_us;
    a[WORDS - 1] = 1; // another value, and the same path
    launch("halve", b, a, 0);
    cr_assert_eq(timings(), 2);
    a[WORDS - 1] = UINT32_MAX;
    cr_assert_gt(launch("halve", b, a, 0)->duration_us, short_us);
    cr_assert_eq(timings(), 3);
}

Test(device, data_that_changes_addresses_is_timed_afresh) {
    uint32_t *a = allocate(BYTES, WT_MEMORY_DEVICE), *b = allocate(BYTES, WT_MEMORY_DEVICE);
    launch("gather", b, a, 0);
    const double broadcast_us = launch("gather", b, a, 0)->duration_us;
    for (uint32_t i = 0; i < WORDS; i++)
        a[i] = i * 97 % WORDS;
    cr_assert_gt(launch("gather", b, a, 0)->duration_us, 1.5 * broadcast_us);
    for (uint32_t lane = 0; lane < 32; lane++) { // the same lines, with one word moved
        const size_t before = timings();
        a[64 + lane] ^= 1;
        launch("gather", b, a, 0);
        cr_assert_eq(timings(), before + 1, "lane %u", lane);
    }
}

Test(device, a_launch_in_place_is_timed_on_the_memory_as_it_was) {
    uint32_t *a = allocate(BYTES, WT_MEMORY_DEVICE);
    const double idle = wt_result_metric(launch("halve", a, a, 0), "inst_executed");
    for (uint32_t i = 0; i < WORDS; i++)
        a[i] = UINT32_MAX;
    cr_assert_gt(wt_result_metric(launch("halve", a, a, 0), "inst_executed"), 5 * idle);
    cr_assert_eq(a[0], 31);
}

static void submit(const char *name, void *out, void *in, wt_stream stream) {
    uint32_t k = 1;
    const wt_call call = {.size = sizeof call,
                          .launch = {.grid = {WORDS / BLOCK}, .block = {BLOCK}},
                          .parameters = (void *[]){&out, &in, &k}};
    wt_order order = {.stream = stream, .may_lag = true};
    cr_assert(wt_device_submit(device, wt_device_function(device, module, name, &error), &call,
                               &order, &error),
              "%s", error.message);
}

// Each launch's data is overwritten or freed straight after it. Returns the log's lines, less what
// names the process.
static json_t *log_of_a_busy_program(const char *request) {
    wt_device_free(device);
    remove("log");
    open_device(request);
    wt_stream other;
    cr_assert(wt_stream_create(device, true, &other, &error));
    uint32_t *out = allocate(BYTES, WT_MEMORY_DEVICE);
    for (uint32_t round = 0; round < 6; round++) {
        uint32_t *in = allocate(BYTES, WT_MEMORY_DEVICE);
        for (uint32_t i = 0; i < WORDS; i++)
            in[i] = i * i * (round + 1) % WORDS;
        submit("gather", out, in, WT_LEGACY_STREAM);
        submit("halve", in, in, other);
        for (int repeat = 0; repeat < 3; repeat++)
            submit("add", out, out, WT_LEGACY_STREAM);
        cr_assert(wt_device_fill(device, at(in), 0xff, 1, (wt_extent){.row_bytes = BYTES},
                                 &(wt_order){.may_lag = true}, &error));
        cr_assert(wt_device_release(device, (uintptr_t)in, &error));
    }
    wt_host_wait_device(device);
    json_t *lines = json_array();
    for (const char *rest = file_text("log"); *rest; rest = strchr(rest, '\n') + 1) {
        json_t *line = json_loads(rest, JSON_DISABLE_EOF_CHECK, NULL);
        json_object_del(line, "process");
        json_object_del(line, "timing");
        if (!json_object_get(line, "lagging"))
            json_array_append(lines, line);
        json_decref(line);
    }
    return lines;
}

Test(device, launches_timed_on_other_threads_give_the_log_of_one_thread) {
    json_t *alone =
        log_of_a_busy_program("{\"gpu\": \"gtx960\", \"log\": \"log\", \"threads\": 1}");
    cr_assert_eq(count_in_log("lagging"), 0);
    json_t *many = log_of_a_busy_program("{\"gpu\": \"gtx960\", \"log\": \"log\", \"threads\": 4}");
    cr_assert_gt(count_in_log("\"lagging\":true"), 0);
    cr_assert_eq(count_in_log("\"lagging\":true"), count_in_log("\"lagging\":false"));
    cr_assert_eq(count_in_log("\"kind\""), 36);
    cr_assert(json_equal(alone, many));
    json_decref(alone);
    json_decref(many);
}

Test(device, mapped_memory_crosses_the_bus_and_is_no_repeat_of_device_memory) {
    uint32_t *a = allocate(BYTES, WT_MEMORY_DEVICE), *mapped = allocate(BYTES, WT_MEMORY_PINNED);
    launch("add", a, a, 0);
    const double on_card_us = launch("add", a, a, 0)->duration_us;
    cr_assert_gt(launch("add", mapped, mapped, 4)->duration_us, 1.5 * on_card_us);
    cr_assert_eq(mapped[9], 4);
    cr_assert_eq(count_in_log("mapped memory"), 1);
    allocate(4, WT_MEMORY_MANAGED);
    cr_assert_eq(count_in_log("managed memory"), 1);
}

Test(device, a_small_read_over_the_bus_costs_more_than_its_bytes) {
    uint32_t *a = allocate(BYTES, WT_MEMORY_DEVICE), *mapped = allocate(BYTES, WT_MEMORY_PINNED);
    const double whole_lines_us = launch("gather", a, mapped, 0)->duration_us;
    for (uint32_t i = 0; i < WORDS; i++)
        mapped[i] = i * 97 % WORDS;
    const double ns_a_sector =
        1000 * (launch("gather", a, mapped, 0)->duration_us - whole_lines_us) / WORDS;
    cr_assert_float_eq(ns_a_sector, 84 / 12.5, 0.7, "%g", ns_a_sector);
}

Test(device, printf_gives_its_text_once_and_holds_its_warp) {
    const wt_result *result =
        try_launch("greet", (wt_call){.launch = {.grid = {1}, .block = {2}}}, NULL, NULL, 0);
    cr_assert_float_eq(result->duration_us, 23 + 2, 1.5, "%g", result->duration_us);
    char *text = wt_device_take_output(device);
    cr_assert_str_eq(text, "hi\nhi\n");
    wt_text_free(text);
    cr_assert_null(wt_device_take_output(device));
}

Test(device, skipped_values_leave_memory_alone_and_l2_warm) {
    wt_device_free(device);
    open_device("{\"gpu\": \"gtx960\", \"log\": \"log\", \"skip_values\": true}");
    uint32_t *a = allocate(BYTES, WT_MEMORY_DEVICE);
    cr_assert_gt(dram_reads(launch("add", a, a, 1)), 0);
    cr_assert_eq(dram_reads(launch("add", a, a, 1)), 0);
    launch("add", a, a, 1);
    cr_assert_eq(timings(), 2);
    cr_assert_eq(a[0], 0);
}

Test(device, failed_launches_have_cuda_s_classes) {
    uint32_t *a = allocate(BYTES, WT_MEMORY_DEVICE);
    const struct {
        wt_call call;
        void *out;
        wt_failure failure;
    } cases[] = {
        {{.launch = {.grid = {0}, .block = {32}}}, a, WT_FAILURE_INVALID_SHAPE},
        {{.launch = {.grid = {1}, .block = {64, 32}}}, a, WT_FAILURE_INVALID_SHAPE},
        {{.launch = {.grid = {1}, .block = {32}, .dynamic_shared_bytes = MIB}},
         a,
         WT_FAILURE_OUT_OF_RESOURCES},
        {{.launch = {.grid = {65}, .block = {256}}, .is_cooperative = true},
         a,
         WT_FAILURE_COOPERATIVE_TOO_LARGE},
        {{.launch = {.grid = {1}, .block = {32}}}, NULL, WT_FAILURE_ILLEGAL_ADDRESS},
        {{.launch = {.grid = {1}, .block = {32}}}, (char *)a + 1, WT_FAILURE_MISALIGNED_ADDRESS},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cr_assert_null(try_launch("add", cases[i].call, cases[i].out, a, 0), "case %zu", i);
        cr_assert_eq(wt_device_failure(device), cases[i].failure, "%s", error.message);
        cr_assert_eq(count_in_log("\"warning\""), i + 1);
    }
}

Test(device, transfers_stay_inside_allocations) {
    uint32_t host[8] = {0}, *a = allocate(16, WT_MEMORY_DEVICE);
    cr_assert_not(copy(a + 1, host, 16));
    assert_mentions(error.message, "past the end");
    cr_assert(wt_device_release(device, (uintptr_t)a, &error));
    cr_assert_not(copy(host, a, 16));
    assert_mentions(error.message, "no allocation");
    cr_assert_not(wt_device_release(device, (uintptr_t)a, &error));
}

Test(device, pitched_transfers_skip_the_padding) {
    uint32_t *a = allocate(2 * 3 * 16, WT_MEMORY_DEVICE), host[2][2][2];
    const wt_pitched padded = {(uintptr_t)a, 16, 3 * 16}, dense = {(uintptr_t)host, 8, 16};
    const wt_extent extent = {8, 2, 2};
    cr_assert(wt_device_fill(device, padded, 0xabcd, 2, extent, &(wt_order){0}, &error));
    for (unsigned i = 0; i < 24; i++)
        cr_assert_eq(a[i], i % 4 < 2 && i % 12 < 8 ? 0xabcdabcd : 0, "word %u", i);
    a[12 + 4 + 1] = 7;
    cr_assert(wt_device_copy(device, dense, padded, extent, &(wt_order){0}, &error));
    cr_assert_eq(host[1][1][1], 7);
    cr_assert_eq(host[1][1][0], 0xabcdabcd);
}

Test(device, memory_has_kinds_and_a_limit) {
    static char own[64];
    const uint64_t room = wt_device_free_bytes(device);
    uint64_t address = 0;
    cr_assert_not(wt_device_alloc(device, room + 1, WT_MEMORY_DEVICE, &address, &error));
    cr_assert_eq(wt_device_failure(device), WT_FAILURE_OUT_OF_MEMORY);
    const uint32_t *a = allocate(room, WT_MEMORY_ARRAY);
    cr_assert_eq(wt_device_find(device, (uintptr_t)(a + 9)).kind, WT_MEMORY_ARRAY);
    cr_assert(wt_device_release(device, (uintptr_t)a, &error));
    cr_assert_eq(wt_device_free_bytes(device), room);

    cr_assert(wt_device_register(device, (uintptr_t)own + 3, 20, &error));
    cr_assert_eq(wt_device_find(device, (uintptr_t)own + 22).address, (uintptr_t)own + 3);
    cr_assert_eq(wt_device_find(device, (uintptr_t)own + 2).kind, WT_MEMORY_PAGEABLE);
    cr_assert(wt_device_release(device, (uintptr_t)own + 3, &error));
}

Test(device, large_copies_go_at_the_bus_s_rate_unless_the_host_is_slower) {
    enum { LARGE = 16 * MIB };
    uint32_t *a = allocate(LARGE, WT_MEMORY_DEVICE), *pinned = allocate(LARGE, WT_MEMORY_PINNED);
    cr_assert(copy(a, pinned, LARGE));
    const double pinned_us = wt_host_time(device);
    cr_assert_float_eq(LARGE / pinned_us / 1000, 12.2, 0.3);
    void *pageable = calloc(LARGE, 1);
    cr_assert(copy(a, pageable, LARGE));
    free(pageable);
    cr_assert_gt(wt_host_time(device) - pinned_us, 1.3 * pinned_us);
}

Test(device, a_copy_on_the_card_goes_at_the_rate_of_dram_unless_l2_holds_it) {
    enum { LARGE = 32 * MIB, SMALL = MIB / 4 };
    uint32_t *a = allocate(LARGE, WT_MEMORY_DEVICE), *b = allocate(LARGE, WT_MEMORY_DEVICE);
    const double peak = dram_peak_gb_per_s(&gpu_config_of(wt_device_gpu(device))->dram);
    cr_assert(copy(a, b, LARGE));
    cr_assert_lt(wt_host_time(device), 10, "the host does not wait");
    wt_host_wait_device(device);
    const double rate = 2.0 * LARGE / wt_host_time(device) / 1000;
    cr_assert(rate > 0.7 * peak && rate < peak, "%g of %g GB/s", rate, peak);

    double took_us[2];
    for (size_t i = 0; i < 2; i++) {
        const double start_us = wt_host_time(device);
        cr_assert(copy(a, b, SMALL));
        wt_host_wait_device(device);
        took_us[i] = wt_host_time(device) - start_us;
    }
    cr_assert_lt(took_us[1], took_us[0]);
}

Test(device, a_bad_request_is_named) {
    static const char *const cases[][2] = {
        {"{\"gpu\": \"v100\", \"ful\": true}", "ful"},
        {"{}", "gpu"},
        {"{\"gpu\": \"v100\", \"set\": [\"chip.sms=0\"]}", "chip.sms"},
        {"{\"gpu\": \"v100\", \"log\": \"no/such\"}", "no/such"},
        {"v100", "request"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cr_assert_null(wt_device_create(cases[i][0], &error));
        assert_mentions(error.message, cases[i][1]);
    }
}
