// Measurements here are made by warptime itself, on a card with known values.
#include "isa/base/text.h"
#include "tests/tools/program.h"

#include <string.h>

#define LISTING SOURCE_DIR "/workloads/reference/sm_70/stream.sass.gz"

enum { LAUNCHES = 8, BLOCK = 256, FIRST_GRID = 2 };

#define TRACE_HEADING "Duration,Grid X,Block X,Device,Stream,Name\nus,,,,,\n"

static void enter(void) {
    struct string workload = {0};
    program_enter();
    string_add(&workload,
               "version = 1; code = \"" LISTING "\"; kernel = \"copy_f64\"; block = 256;\n"
               "launches = (");
    for (int i = 0; i < LAUNCHES; i++) {
        int grid = FIRST_GRID << i, n = grid * BLOCK;
        string_printf(
            &workload,
            "%s{ name = \"copy-%d\"; grid = %d; args = [\"f64[%d]\", \"f64[%d]\", \"i32:%d\"]; }",
            i ? ",\n" : "", grid, grid, n, n, n);
    }
    string_add(&workload, ");\n");
    put_file("app.cfg", workload.bytes);
    string_free(&workload);
}

TestSuite(validate, .init = enter, .fini = program_leave);

static double predicted_us(const char *launch, const char *setting) {
    return number_at(succeeded(WARPTIME("predict", "app.cfg", "--launch", launch, "--gpu", "v100",
                                        "--set", setting, "--format", "json"))
                         .json,
                     "duration_us");
}

// An nvprof trace of every launch, as a V100 with `setting` would give it.
static void put_trace(const char *setting) {
    struct string trace = {0};
    string_add(&trace, TRACE_HEADING);
    for (int i = 0; i < LAUNCHES; i++) {
        char launch[32];
        snprintf(launch, sizeof launch, "copy-%d", FIRST_GRID << i);
        string_printf(&trace, "%.6f,%d,256,Tesla V100-PCIE-16GB (0),7,copy_f64\n",
                      predicted_us(launch, setting), FIRST_GRID << i);
    }
    put_file("trace.csv", trace.bytes);
    string_free(&trace);
}

Test(validate, rows_pair_with_launches_and_the_rest_are_listed) {
    put_file("trace.csv", TRACE_HEADING "9,4,256,Tesla V100-PCIE,7,copy_f64\n"
                                        "5,4,256,Tesla V100-PCIE,7,copy_f64\n"
                                        "4,4,256,Tesla V100-PCIE,7,copy_f64\n"
                                        "4,3,256,Tesla V100-PCIE,7,copy_f64\n"
                                        "4,4,256,Tesla V100-PCIE,7,other\n");
    json_t *found =
        succeeded(WARPTIME("validate", "app.cfg", "--measured", "trace.csv", "--format", "json"))
            .json;
    const double wanted_us = predicted_us("copy-4", "chip.sms=80");
    cr_expect_str_eq(text_at(found, "launches.0.name"), "copy-4");
    cr_expect_str_eq(text_at(found, "launches.0.gpu"), "v100");
    cr_expect_eq(number_at(found, "launches.0.measured_us"), 5);
    cr_expect_float_eq(number_at(found, "summaries.0.mean_error"), 1 - wanted_us / 5, 1e-4);
    cr_expect(strstr(text_at(found, "unpaired.0.reason"), "grid"));
    cr_expect_str_eq(text_at(found, "unpaired.1.name"), "other");
    cr_expect_eq(json_array_size(member(found, "unpaired")), 2 + LAUNCHES - 1);
}

#define NCU_ROW(metric) "0,copy_f64,\"(256, 1, 1)\",\"(16, 1, 1)\",Speed," metric "\n"

Test(validate, the_timer_clocks_and_counters_come_from_the_log) {
    put_file("ncu.csv",
             "ID,Kernel Name,Block Size,Grid Size,Section Name,Metric Name,Metric Unit,Metric "
             "Value\n" NCU_ROW("Duration,us,4.00") NCU_ROW("SM Frequency,Mhz,690")
                 NCU_ROW("l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum,sector,2048"));
    assert_failed(WARPTIME("validate", "app.cfg", "--measured", "ncu.csv"), 2, "give --gpu");
    json_t *slow = succeeded(WARPTIME("validate", "app.cfg", "--measured", "ncu.csv", "--gpu",
                                      "v100", "--format", "json"))
                       .json;
    json_t *typed = succeeded(WARPTIME("validate", "app.cfg", "--measured", "ncu.csv", "--gpu",
                                       "v100", "--set", "chip.clock_mhz=1380", "--format", "json"))
                        .json;
    cr_expect_str_eq(text_at(slow, "launches.0.timer"), "ncu");
    cr_expect_str_eq(text_at(slow, "launches.0.cache"), "cold");
    cr_expect_gt(number_at(slow, "launches.0.predicted_us"),
                 1.05 * number_at(typed, "launches.0.predicted_us"));
    cr_expect_str_eq(text_at(slow, "launches.0.counters.0.counter"), "gld_transactions");
    cr_expect_eq(number_at(slow, "launches.0.counters.0.predicted"), 1024);
    cr_expect_eq(number_at(slow, "launches.0.counters.0.error"), -0.5);
}

Test(validate, cards_of_one_compute_capability_are_told_apart_by_their_sms) {
    put_file("ncu.csv",
             "ID,Kernel Name,Block Size,Grid Size,CC,launch__sm_count,gpu__time_duration.sum\n"
             ",,,,,SM,us\n"
             "0,copy_f64,\"(256, 1, 1)\",\"(2, 1, 1)\",7.5,40,4.00\n"
             "1,copy_f64,\"(256, 1, 1)\",\"(4, 1, 1)\",7.5,68,4.00\n");
    json_t *found =
        succeeded(WARPTIME("validate", "app.cfg", "--measured", "ncu.csv", "--format", "json"))
            .json;
    cr_expect_str_eq(text_at(found, "launches.0.gpu"), "t4");
    cr_expect_str_eq(text_at(found, "launches.1.gpu"), "rtx2080ti");
}

Test(validate, max_error_sets_the_exit_status) {
    put_trace("launch.overhead_ns=9000");
    assert_failed(WARPTIME("validate", "app.cfg", "--measured", "trace.csv", "--max-error", "20"),
                  1, "above --max-error 20");
    succeeded(WARPTIME("validate", "app.cfg", "--measured", "trace.csv", "--max-error", "0.1",
                       "--set", "launch.overhead_ns=9000"));
}

Test(validate, fitted_rows_are_summed_up_apart_and_overhead_is_added) {
    put_file(
        "rows.csv",
        "# gpu: v100\ncase,duration_us,overhead_us,use\ncopy-2,1000,900,fit\ncopy-4,1000,,test\n");
    json_t *found =
        succeeded(WARPTIME("validate", "app.cfg", "--measured", "rows.csv", "--format", "json"))
            .json;
    cr_expect_str_eq(text_at(found, "summaries.0.use"), "test");
    cr_expect_float_eq(number_at(found, "summaries.0.mean_error"), 1, 0.01);
    cr_expect_float_eq(number_at(found, "summaries.1.mean_error"), 0.1, 0.01);
}

Test(validate, names_stay_text_in_the_plot_and_the_page) {
    put_file("one.cfg", "version = 1; name = \"<b>\"; code = \"" LISTING
                        "\"; kernel = \"empty\"; grid = 1; block = 32;");
    put_file("rows.csv", "case,duration_us\n<b>,2\n<i>,2\n");
    const char *const outputs[] = {"--plot", "--html"};
    for (size_t i = 0; i < COUNT_OF(outputs); i++) {
        const char *out = succeeded(WARPTIME("validate", "one.cfg", "--measured", "rows.csv",
                                             "--gpu", "v100", outputs[i], "-"))
                              .out;
        const char *picture = strstr(out, "<svg");
        cr_assert(picture && strstr(picture, "&lt;b&gt;") && !strstr(picture, "<i>"));
    }
}

Test(validate, a_card_alone_runs_its_shipped_suite) {
    json_t *found = succeeded(WARPTIME("validate", "--gpu", "H100-SXM", "--only", "copy_f64-4096",
                                       "--format", "json"))
                        .json;
    cr_expect_eq(json_array_size(member(found, "launches")), 2);
    cr_expect_str_eq(text_at(found, "summaries.1.series"), "cold");
    cr_expect_str_eq(text_at(found, "summaries.1.use"), "fit");
    assert_failed(WARPTIME("validate", "--gpu", "b200"), 2, "no shipped measurements of b200");
    assert_failed(WARPTIME("validate", "--suite", "fermi"), 2, "maxwell");
}

Test(validate, calibrate_recovers_a_planted_value_and_writes_a_config) {
    put_trace("launch.overhead_ns=3210");
    json_t *found =
        succeeded(WARPTIME("calibrate", "app.cfg", "--measured", "trace.csv", "--fit",
                           "launch.overhead_ns", "--output", "mine.cfg", "--format", "json"))
            .json;
    cr_expect_float_eq(number_at(found, "values.0.value"), 3210, 10);
    cr_expect_eq(number_at(found, "errors.1.after.launches"), 2);
    cr_expect_gt(number_at(found, "errors.1.before.mean_error"), 0.1);
    cr_expect_lt(number_at(found, "errors.1.after.mean_error"), 0.005);
    succeeded(WARPTIME("validate", "app.cfg", "--measured", "trace.csv", "--gpu", "mine.cfg",
                       "--max-error", "0.5"));
    cr_expect(strstr(succeeded(WARPTIME("gpus", "mine.cfg")).out, "fitted: 6 rows of trace.csv"));
    assert_failed(WARPTIME("calibrate", "app.cfg", "--measured", "trace.csv", "--gpu", "mine.cfg",
                           "--fit", "launch.overhead_ns", "--output", "./mine.cfg"),
                  2, "would replace an input");
}

Test(validate, calibrate_refuses_keys_that_it_cannot_fit) {
    put_file("rows.csv", "# gpu: v100\ncase,duration_us\ncopy-2,3\n");
    assert_failed(WARPTIME("calibrate", "app.cfg", "--measured", "rows.csv", "--fit", "l2.latency"),
                  2, "l2.latency");
    assert_failed(WARPTIME("calibrate", "app.cfg", "--measured", "rows.csv", "--fit",
                           "latency.tensor_cycles"),
                  2, "no row responds");
}

Test(validate, import_lists_kernels_with_null_for_no_duration) {
    put_file("trace.csv", TRACE_HEADING
             "1.5,,,T4,7,[CUDA memset]\n2.5,4,256,T4,7,\"f(int, int)\"\n-,4,256,T4,7,g\n");
    json_t *found = succeeded(WARPTIME("import", "trace.csv", "--format", "json")).json;
    cr_expect_str_eq(text_at(found, "kernels.0.name"), "f(int, int)");
    cr_expect_eq(number_at(found, "kernels.0.duration_us"), 2.5);
    cr_expect(json_is_null(member(found, "kernels.1.duration_us")));
}
