#include "tests/tools/program.h"

#include <string.h>

TestSuite(sweep, .init = program_enter, .fini = program_leave);

static const char listing[] = SOURCE_DIR "/workloads/reference/sm_90/stream.sass.gz";

#define SAXPY                                                                          \
    listing, "--kernel", "saxpy", "--gpu", "h100-sxm", "--set", "chip.sms=4", "--arg", \
        "f32[4096]", "--arg", "f32[4096]", "--arg", "f32:0.5", "--arg", "i32:4096"
#define AXES "--total", "4096", "--vary", "block=32,128,2048", "--vary", "pad=0,200k"
#define SWEEP "sweep", SAXPY, AXES

enum { POINTS = 6, LAUNCHABLE = 4 };

static const char *printed(const json_t *value, const char *path) {
    return arena_printf(scratch_arena(), "%.0f", number_at(value, path));
}

Test(sweep, ranks_the_durations_that_predict_gives) {
    const json_t *points = member(succeeded(WARPTIME(SWEEP, "--format", "json")).json, "points");
    cr_assert_eq(json_array_size(points), POINTS);
    double previous_us = 0;
    for (size_t i = 0; i < LAUNCHABLE; i++) {
        const json_t *point = json_array_get(points, i);
        const struct run alone =
            succeeded(WARPTIME("predict", SAXPY, "--grid", printed(point, "grid.0"), "--block",
                               printed(point, "settings.block"), "--shared",
                               printed(point, "settings.pad"), "--format", "json"));
        cr_assert_eq(number_at(point, "grid.0") * number_at(point, "settings.block"), 4096);
        cr_assert_eq(number_at(point, "duration_us"), number_at(alone.json, "duration_us"));
        cr_assert_geq(number_at(point, "duration_us"), previous_us);
        previous_us = number_at(point, "duration_us");
    }
    cr_assert_eq(number_at(points, "3.settings.pad"), 204800);
    assert_mentions(text_at(points, "4.reason"), "1024");
}

Test(sweep, marks_ties_and_lists_what_cannot_run) {
    const char *text = succeeded(WARPTIME(SWEEP, "--tie", "10000")).out;
    assert_mentions(text, "4 settings tie");
    assert_mentions(text, "Cannot run:\n  block=2048 pad=0: ");
    const json_t *strict = succeeded(WARPTIME(SWEEP, "--format", "json")).json;
    cr_assert(json_is_true(member(strict, "points.0.tied")));
    cr_assert(json_is_false(member(strict, "points.3.tied")));
}

Test(sweep, merged_shards_equal_a_single_run_at_any_thread_count) {
    put_file("a", succeeded(WARPTIME(SWEEP, "--shard", "1/4")).out);
    put_file("b", succeeded(WARPTIME(SWEEP, "--shard", "2/4")).out);
    put_file("c", arena_printf(scratch_arena(), "%s%s", WARPTIME(SWEEP, "--shard", "4/4").out,
                               WARPTIME(SWEEP, "--shard", "3/4").out));
    const char *const cases[][2] = {{"text", "1"}, {"json", "3"}, {"csv", "2"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct run whole = succeeded(WARPTIME(SWEEP, "--format", cases[i][0], "--threads",
                                                    cases[i][1], "--html", "whole.html"));
        const struct run merged = succeeded(WARPTIME("sweep", "--merge", "c", "a", "b", "--format",
                                                     cases[i][0], "--html", "merged.html"));
        cr_assert_str_eq(merged.out, whole.out);
        cr_assert_str_eq(file_text("merged.html"), file_text("whole.html"));
    }
    assert_failed(WARPTIME("sweep", "--merge", "a", "a", "c"), 2,
                  "2 of 6 points are missing, the first being number 2 (block=32 pad=204800)");
    assert_failed(WARPTIME("sweep", "--merge", "a", "b", "c", "--gpu", "v100"), 2,
                  "drop every option");
    put_file("b", succeeded(WARPTIME(SWEEP, "--shard", "2/4", "--cache", "cold")).out);
    assert_failed(WARPTIME("sweep", "--merge", "a", "b", "c"), 2,
                  "b:1: this is from another sweep");
}

Test(sweep, resumes_from_a_state_that_was_cut_short) {
    const char *whole = succeeded(WARPTIME(SWEEP, "--threads", "1", "--state", "state")).out;
    const char *state = file_text("state");
    const char *first_row = strchr(state, '\n') + 1;
    const int header_length = (int)(first_row - state);
    // A row that no run would give shows that it is read rather than run again.
    put_file("state", arena_printf(scratch_arena(), "%.*s{\"point\":0,\"reason\":\"kept\"}\n%.20s",
                                   header_length, state, first_row));
    const struct run resumed = succeeded(WARPTIME(SWEEP, "--state", "state"));
    assert_mentions(resumed.err, "resuming after 1 point");
    assert_mentions(resumed.out, "block=32 pad=0: kept");
    cr_assert_str_eq(WARPTIME("sweep", "--merge", "state").out, resumed.out);
    cr_assert_str_eq(WARPTIME(SWEEP, "--state", "state", "--restart").out, whole);
}

Test(sweep, the_state_of_another_sweep_is_replaced_only_on_request) {
    succeeded(WARPTIME(SWEEP, "--state", "state"));
    assert_failed(WARPTIME(SWEEP, "--state", "state", "--cache", "cold"), 2, "with --restart");
    const char *cold =
        succeeded(WARPTIME(SWEEP, "--state", "state", "--cache", "cold", "--restart")).out;
    cr_assert_str_eq(cold, WARPTIME(SWEEP, "--cache", "cold").out);
    cr_assert_str_eq(cold, WARPTIME("sweep", "--merge", "state").out);
}

#define HEADER(axis)                                                        \
    "{\"warptime_sweep\":\"0\",\"title\":\"t\",\"axes\":[{\"name\":\"" axis \
    "\",\"each\":false,\"values\":[\"a\",\"b\",\"c\",\"d\"]}]}\n"
#define ROWS                                                            \
    "{\"point\":0,\"duration_us\":100,\"low_us\":98,\"high_us\":102}\n" \
    "{\"point\":1,\"duration_us\":105.3}\n"                             \
    "{\"point\":2,\"duration_us\":105.5}\n"                             \
    "{\"point\":3,\"duration_us\":108,\"low_us\":102,\"high_us\":114}\n"

Test(sweep, a_tie_allows_for_the_models_error_and_for_sampling) {
    put_file("blocks", HEADER("block") ROWS);
    const json_t *blocks =
        succeeded(WARPTIME("sweep", "--merge", "blocks", "--format", "json")).json;
    cr_assert(json_is_true(member(blocks, "points.1.tied")));
    cr_assert(json_is_false(member(blocks, "points.2.tied")));
    cr_assert(json_is_true(member(blocks, "points.3.tied")));
    put_file("cards", HEADER("gpu") ROWS);
    assert_mentions(WARPTIME("sweep", "--merge", "cards").out, "4 settings tie: within 10%");
    assert_mentions(WARPTIME("sweep", "--merge", "cards", "--tie", "5%").out, "3 settings tie");
}

Test(sweep, shards_that_disagree_or_are_damaged_are_refused) {
    put_file("state", HEADER("block") ROWS "{\"point\":1,\"duration_us\":108}\n");
    assert_failed(WARPTIME("sweep", "--merge", "state"), 2, "state:6: this point was read before");
    put_file("state", HEADER("block") "{\"point\":1,\"dur" HEADER("block") ROWS);
    assert_failed(WARPTIME("sweep", "--merge", "state"), 2, "state:2: this line is cut short");
    put_file("state", HEADER("block") "{\"point\":1,\"duration_us\":2,\"low_us\":\"1,5\"}\n");
    assert_failed(WARPTIME("sweep", "--merge", "state"), 2, "state:2: low_us and high_us must be");
}

Test(sweep, a_file_that_is_not_its_state_is_left_alone) {
    const char *const cases[][2] = {{"my notes", "not a sweep's state"},
                                    {"{\"warptime_sweep\":\"0\",\"version\":2}\n", "newer"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        put_file("state", cases[i][0]);
        assert_failed(WARPTIME(SWEEP, "--state", "state", "--restart"), 2, cases[i][1]);
        cr_assert_str_eq(file_text("state"), cases[i][0]);
    }
}

Test(sweep, marks_a_card_whose_timings_were_never_checked) {
#define TWO_CARDS "sweep", "saxpy-65536", "--gpu", "gt640,t4", "--total", "8k"
    const json_t *points =
        member(succeeded(WARPTIME(TWO_CARDS, "--format", "json")).json, "points");
    cr_assert(json_is_false(member(points, "0.timings_checked")));
    cr_assert(json_is_true(member(points, "1.timings_checked")));
    const char *const reports[] = {succeeded(WARPTIME(TWO_CARDS, "--html", "page.html")).out,
                                   succeeded(WARPTIME(TWO_CARDS, "--format", "csv")).out};
    for (size_t i = 0; i < COUNT_OF(reports); i++)
        assert_mentions(reports[i], "best, unchecked card");
    assert_mentions(file_text("page.html"), "best, unchecked card");
    cr_assert_str_empty(text_at(points, "1.note"));
}

Test(sweep, compares_cards_and_ranks_problem_sizes_apart) {
    const json_t *points =
        member(succeeded(WARPTIME("sweep", "saxpy-65536", "--gpu", "gt640,a100", "--each",
                                  "n=8k,16k", "--total", "n", "--format", "json"))
                   .json,
               "points");
    cr_assert_str_eq(text_at(points, "0.settings.gpu"), "a100");
    cr_assert_eq(number_at(points, "2.rank"), 1);
    cr_assert_eq(number_at(points, "2.settings.n"), 16384);
    cr_assert_gt(number_at(points, "3.duration_us"), number_at(points, "1.duration_us"));
}

Test(sweep, a_workload_is_ranked_launch_by_launch_and_as_a_whole) {
    put_file("w.cfg", arena_printf(scratch_arena(),
                                   "version = 1; code = \"%s\"; kernel = \"fill\"; grid = 1;\n"
                                   "args = [\"f32[1024]\", \"f32:1\", \"i32:1024\"];\n"
                                   "launches = ({name = \"a\"; block = 32;}, {name = \"b\"; block "
                                   "= 512; shared = 40000;});",
                                   listing));
    const json_t *points =
        member(succeeded(WARPTIME("sweep", "w.cfg", "--gpu", "h100-sxm", "--vary", "pad=0,200k",
                                  "--format", "json", "--html", "w.html"))
                   .json,
               "points");
    const double a_us = number_at(
        points, number_at(points, "0.settings.pad") > 0 ? "1.duration_us" : "0.duration_us");
    cr_assert_str_eq(text_at(points, "4.settings.launch"), "(all)");
    cr_assert_float_eq(number_at(points, "4.duration_us"),
                       a_us + number_at(points, "2.duration_us"), 1e-9);
    cr_assert_str_eq(text_at(points, "5.reason"), "b cannot run");
    cr_assert_null(strstr(file_text("w.html"), "nan%"));
}

Test(sweep, a_cap_that_no_compiler_applied_is_labelled) {
    const struct run run = succeeded(WARPTIME("sweep", SAXPY, "--grid", "4", "--block", "64",
                                              "--vary", "regs=8,0", "--format", "json"));
    assert_mentions(text_at(run.json, "points.0.note"), "occupancy only");
    cr_assert_eq(number_at(run.json, "points.0.registers"), 8);
    cr_assert_str_eq(text_at(run.json, "points.1.note"), "tie");
}

Test(sweep, a_mistake_is_refused_before_any_work) {
    static const char *const cases[][3] = {
        {"--vary", "blok=32,64", "did you mean 'block'"},
        {"--vary", "TILE=8,16", "vary define.TILE"},
        {"--vary", "chip.clok_mhz=1,2", "chip.clock_mhz"},
        {"--vary", "block", "expected NAME=VALUES"},
        {"--vary", "pad=1,2", "varied twice"},
        {"--vary", "regs=64:32", "must rise"},
        {"--vary", "regs=64-32", "64:32:STEP"},
        {"--vary", "regs=32..64", "32:64:STEP"},
        {"--vary", "T=float,double", "define.T"},
        {"--state", "-", "needs a file"},
        {"--vary", "regs=1.5", "not a whole number"},
        {"--vary", "n=1:100000", "more than 250000 points"},
        {"--shared", "blok*4", "--shared: in 'blok*4'"},
        {"--shard", "0/4", "K from 1 to N"},
        {"--html", "no/folder.html", "cannot write"},
        {"--gpu", "v100,a1000", "a100"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct run run = WARPTIME(SWEEP, cases[i][0], cases[i][1]);
        assert_failed(run, 2, cases[i][2]);
        cr_assert_str_empty(run.out);
    }
    assert_failed(WARPTIME("sweep", SAXPY, "--total", "64"), 2, "nothing to rank");
    assert_failed(WARPTIME("sweep", SAXPY, "--grid", "4", "--vary", "block=32"), 2, "--total");
}

Test(sweep, fails_when_no_setting_can_run) {
    assert_failed(WARPTIME("sweep", SAXPY, "--total", "64", "--vary", "block=2048"), 2,
                  "no setting can run");
}

Test(sweep, the_job_script_runs_the_shard_of_its_array_task) {
    setenv("WARPTIME", WARPTIME_BINARY, true);
    setenv("SLURM_ARRAY_TASK_COUNT", "2", true);
    setenv("SLURM_ARRAY_TASK_MIN", "0", true);
    setenv("SLURM_ARRAY_TASK_MAX", "1", true);
    static const char script[] = SOURCE_DIR "/docs/examples/sweep.sbatch";
    const char *const line[] = {script, "my shards", SAXPY, AXES, NULL};
    for (int task = 0; task < 2; task++) {
        setenv("SLURM_ARRAY_TASK_ID", task ? "1" : "0", true);
        succeeded(run_program((struct conditions){0}, line));
    }
    cr_assert_str_eq(
        WARPTIME("sweep", "--merge", "my shards/shard-1.jsonl", "my shards/shard-2.jsonl").out,
        succeeded(WARPTIME(SWEEP)).out);
}
