// The procedure of docs/guide/calibration.md, on the shipped H100 timings.
#include "tests/tools/program.h"

#include "model/warptime.h"

#include <stdio.h>
#include <string.h>

#define GROUPS SOURCE_DIR "/validation/microbench/groups.txt"
#define SCRIPT SOURCE_DIR "/validation/microbench/calibrate.py"
#define TIMINGS SOURCE_DIR "/validation/measured/h100-microbench.csv"
#define OUTPUT "--output", "fitted.cfg", "--warptime", WARPTIME_BINARY, NULL

TestSuite(calibration, .init = program_enter, .fini = program_leave);

static double value_of(const char *card, const char *key) {
    wt_error error;
    wt_setting setting;
    wt_gpu *gpu = wt_gpu_load(card, &error);
    cr_assert(gpu && wt_gpu_get(gpu, key, &setting, &error), "%s", error.message);
    wt_gpu_free(gpu);
    return setting.value;
}

static struct run run_script(const char **line) {
    const struct run run = run_program((struct conditions){0}, line);
    if (run.status == CANNOT_RUN)
        cr_skip("needs python3");
    return run;
}

static struct run calibrate(const char *only) {
    put_file("slow.cfg", "version = 1; include = \"h100-sxm\"; l2 = { latency_cycles = 500; };");
    return run_script(
        (const char *[]){SCRIPT, TIMINGS, "--gpu", "slow.cfg", "--only", only, OUTPUT});
}

// The keys of groups.txt, each between two commas.
static const char *keys_with_steps(char *keys, size_t size) {
    FILE *groups = fopen(GROUPS, "r");
    cr_assert_not_null(groups);
    size_t length = 0;
    for (char line[256]; fgets(line, sizeof line, groups);) {
        line[strcspn(line, "# \n")] = '\0';
        for (const char *key = strtok(line, ","); key; key = strtok(NULL, ",")) {
            length += (size_t)snprintf(keys + length, size - length, ",%.*s,",
                                       (int)strcspn(key, "="), key);
            cr_assert_lt(length, size);
        }
    }
    fclose(groups);
    cr_assert_gt(length, 0);
    return keys;
}

Test(calibration, every_step_names_real_keys) {
    char keys[8192];
    keys_with_steps(keys, sizeof keys);
    for (const char *key = strtok(keys, ","); key; key = strtok(NULL, ","))
        cr_expect_geq(value_of("h100-sxm", key), 0, "%s", key);
}

Test(calibration, every_fitted_value_of_the_h100_has_a_step) {
    char keys[8192], wanted[100];
    keys_with_steps(keys, sizeof keys);
    wt_gpu *gpu = wt_gpu_load("h100-sxm", &(wt_error){0});
    wt_setting setting;
    for (size_t i = 0; wt_gpu_setting(gpu, i, &setting); i++) {
        snprintf(wanted, sizeof wanted, ",%s,", setting.key);
        cr_expect(!strstr(setting.origin, "fitted") || strstr(keys, wanted),
                  "%s needs a line in groups.txt", setting.key);
    }
    wt_gpu_free(gpu);
}

Test(calibration, listed_choices_and_clocked_rounds_are_fitted_too) {
    put_file("off.cfg", "version = 1; include = \"h100-sxm\"; fetch = { prefetch_lines = 1; };"
                        "cluster = { latency_cycles = 300; };");
    succeeded(run_script((const char *[]){SCRIPT, TIMINGS, "--gpu", "off.cfg", "--only",
                                          "prefetch_lines", "--only", "cluster.latency", OUTPUT}));
    cr_expect_eq(value_of("fitted.cfg", "fetch.prefetch_lines"),
                 value_of("h100-sxm", "fetch.prefetch_lines"));
    const double shipped = value_of("h100-sxm", "cluster.latency_cycles");
    cr_expect_float_eq(value_of("fitted.cfg", "cluster.latency_cycles"), shipped, 0.05 * shipped);
}

Test(calibration, a_step_that_no_value_explains_changes_nothing) {
    put_file("microbench.csv", "case,warm_ns\n"
                               "fence-fence_device-1w,9000\nfence-store_fence_device-1w,36000\n");
    const struct run run = run_script((const char *[]){
        SCRIPT, "microbench.csv", "--gpu", "h100-sxm", "--only", "latency.fence_cycles", OUTPUT});
    assert_mentions(run.out, "latency.fence_cycles: skipped, no value explains");
    assert_mentions(run.err, "nothing was fitted");
}

Test(calibration, a_card_that_is_not_shipped_starts_from_its_nearest_relative) {
    put_file("microbench.csv", "case,warm_ns\n");
    put_file("card.json", "{\"name\": \"Unheard-of\", \"copy_gb_per_s\": {\"upload\": 11},"
                          "\"settings\": {\"chip.sm_version\": 86, \"chip.sms\": 20,"
                          "\"dram.bus_bits\": 128}}");
    succeeded(run_script((const char *[]){SCRIPT, "microbench.csv", "--only", "copy.", OUTPUT}));
    cr_expect_eq(value_of("fitted.cfg", "chip.sms"), 20);
    cr_expect_eq(value_of("fitted.cfg", "l2.slices"), value_of("rtx3060", "l2.slices") * 128 / 192);
    cr_expect_float_eq(value_of("fitted.cfg", "copy.upload_factor") *
                           value_of("fitted.cfg", "bus.gb_per_s"),
                       11, 0.3);
}

Test(calibration, a_wrong_latency_is_put_right) {
    succeeded(calibrate("l2.latency_cycles"));
    const double shipped = value_of("h100-sxm", "l2.latency_cycles");
    cr_expect_float_eq(value_of("fitted.cfg", "l2.latency_cycles"), shipped, 0.05 * shipped);
}

Test(calibration, a_fit_that_gains_nothing_keeps_the_value) {
    const struct run run = calibrate("pipes.fp64_lanes");
    cr_expect_not_null(strstr(run.out, "pipes.fp64_lanes: kept"), "%s", run.out);
    assert_failed(run, 1, "nothing was fitted");
}

Test(calibration, an_earlier_config_is_not_overwritten) {
    put_file("fitted.cfg", "version = 1; include = \"v100\";");
    assert_failed(calibrate("l2.latency_cycles"), 2, "fitted.cfg exists");
    cr_expect_eq(value_of("fitted.cfg", "chip.sm_version"), 70);
}

Test(calibration, microbenchmarks_run_by_name) {
    const struct run run = succeeded(WARPTIME("validate", "--suite", "h100-microbench", "--only",
                                              "latency-ffma", "--format", "json"));
    cr_expect_float_eq(number_at(run.json, "launches.0.error"), 0, 0.05);
}
