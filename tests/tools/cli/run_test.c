#define _GNU_SOURCE // memmem

#include "isa/base/files.h"
#include "tests/tools/cli/stand_ins.h"

#include <string.h>
#include <unistd.h>

TestSuite(run, .init = stand_ins_enter, .fini = program_leave);

#define ON(cards) "run", "--gpu", cards
#define AS_JSON "--format", "json", "--output", "-"
#define ACTOR(...) RUN_ACTOR, "--", __VA_ARGS__
#define SHELL(script)                   \
    run_program((struct conditions){0}, \
                (const char *[]){"sh", "-c", script, WARPTIME_BINARY, RUN_ACTOR, NULL})

// The stand-in tools know no card before Volta, so PTX takes the lowering.
#define CARD "gt640"

static size_t count_of(const char *text, const char *part) {
    size_t count = 0;
    for (; (text = strstr(text, part)) != NULL; text++)
        count++;
    return count;
}

Test(run, the_program_keeps_its_streams_and_status_and_the_summary_follows) {
    const struct run run = WARPTIME(ON(CARD), ACTOR("work", "--help", "fail"));
    cr_assert_eq(run.status, 7);
    cr_assert_str_eq(run.out, "42\n");
    cr_assert(text_starts_with(text_of(run.err), "--help\nPredicted by warptime"), "%s", run.err);
    assert_mentions(run.err, "spread(unsigned int*)");
    assert_mentions(run.err, "[copy pageable>device]");
    assert_mentions(run.err, "exited with status 7");
}

Test(run, json_lists_each_operation_in_order) {
    const json_t *report = succeeded(WARPTIME(ON(CARD), AS_JSON, ACTOR("work"))).json;
    cr_assert_eq(json_array_size(member(report, "operations")), 4);
    cr_assert_str_eq(text_at(report, "operations.0.name"), "pageable>device");
    cr_assert_eq(number_at(report, "operations.0.bytes"), 4);
    cr_assert_str_eq(text_at(report, "operations.1.name"), "_Z6spreadPj");
    cr_assert_eq(number_at(report, "operations.1.grid.0"), 64);
    cr_assert_eq(number_at(report, "operations.1.metrics.gld_transactions"), 64 * 256);
    cr_assert_eq(number_at(report, "operations.2.stream"), 1);
    cr_assert_geq(number_at(report, "operations.2.start_us"),
                  number_at(report, "operations.1.start_us") +
                      number_at(report, "operations.1.duration_us"));
    cr_assert_float_eq(number_at(report, "summary.0.total_us"), number_at(report, "kernel_us"),
                       1e-9);
    cr_assert_eq(number_at(report, "summary.0.calls"), 2);
}

Test(run, settings_reach_the_device_and_threads_change_nothing) {
    const struct run one = succeeded(WARPTIME(ON(CARD), AS_JSON, "--threads", "1", ACTOR("work")));
    cr_assert_str_eq(one.out, WARPTIME(ON(CARD), AS_JSON, "--threads", "3", ACTOR("work")).out);
    const struct run slow = WARPTIME(ON(CARD), AS_JSON, "--set", "copy.upload_ns=90000", "--timer",
                                     "ncu", ACTOR("work"));
    cr_assert_float_eq(number_at(slow.json, "operations.0.duration_us"), 90, 0.1);
    cr_assert_str_eq(text_at(slow.json, "operations.1.timer"), "ncu");
    const struct run held = WARPTIME(ON(CARD), AS_JSON, "--clock", "200", ACTOR("work"));
    cr_assert_eq(number_at(held.json, "operations.1.metrics.sm_clock_mhz"), 200);
}

Test(run, skipped_values_are_wrong_and_the_report_says_so) {
    const struct run run = succeeded(WARPTIME(ON(CARD), "--skip-values", ACTOR("work")));
    cr_assert_str_eq(run.out, "40\n");
    assert_mentions(run.err, "output is wrong");
}

Test(run, import_reads_the_trace_back) {
    const json_t *report = succeeded(WARPTIME(ON(CARD), AS_JSON, ACTOR("work"))).json;
    const char *const formats[] = {"--format=text", "--format=csv"};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        succeeded(WARPTIME(ON(CARD), formats[i], "--print-gpu-trace", "--output", "trace",
                           ACTOR("work")));
        const json_t *rows =
            member(succeeded(WARPTIME("import", "trace", "--format", "json")).json, "kernels");
        cr_assert_eq(json_array_size(rows), 2, "%s", formats[i]);
        const double predicted_us = number_at(report, "operations.2.duration_us");
        cr_assert_float_eq(number_at(rows, "1.duration_us") / predicted_us, 1, 1e-4);
    }
}

Test(run, csv_has_a_row_for_each_activity_or_operation) {
    const struct run summary =
        succeeded(WARPTIME(ON(CARD), "--format", "csv", "--output", "-", ACTOR("work")));
    cr_assert_eq(count_of(summary.out, "\n" CARD ","), 3);
    cr_assert_eq(count_of(summary.out, "\n"), 4);
    const struct run trace =
        WARPTIME(ON(CARD), "--format", "csv", "--print-gpu-trace", "--output", "-", ACTOR("work"));
    cr_assert_eq(count_of(trace.out, "\n" CARD ",kernel,"), 2);
}

// More than the report keeps parsed at once.
Test(run, every_distinct_launch_keeps_its_own_prediction) {
    const json_t *report =
        succeeded(WARPTIME(ON(CARD), AS_JSON, RUN_LOAD, "--", "distinct_launches", "200")).json;
    cr_assert_eq(json_array_size(member(report, "operations")), 200);
    for (size_t i = 0; i < 200; i++) {
        const json_t *metrics = member(json_array_get(member(report, "operations"), i), "metrics");
        cr_assert_eq(json_number_value(member(metrics, "gld_transactions")), i % 32 ? 16 : 8);
    }
}

Test(run, a_flood_of_warnings_is_cut_short) {
    const struct run run = succeeded(WARPTIME(ON(CARD), RUN_LOAD, "--", "failed_launches", "900"));
    cr_assert_eq(count_of(run.err, "warning: "), 501);
    assert_mentions(run.err, "after 500 warnings");
}

Test(run, the_limit_on_allocations_is_named) {
    succeeded(WARPTIME(ON(CARD), RUN_LOAD, "--", "unused_allocations", "349000"));
    assert_failed(WARPTIME(ON(CARD), RUN_LOAD, "--", "unused_allocations", "350000"), 1,
                  "1 TiB of addresses, of which each takes 3 MiB");
}

Test(run, findings_a_page_and_a_timeline) {
    put_file("spread.cu", "// Line 2 follows.\nwords[32 * i] += 1 << 0;\n");
    const struct run run = succeeded(
        WARPTIME(ON(CARD), "--explain", "--html", "p.html", "--timeline", "-", ACTOR("work")));
    assert_mentions(run.err, "1. uncoalesced access");
    assert_mentions(file_text("p.html"), "<h3>uncoalesced access");
    assert_mentions(file_text("p.html"), "[copy pageable&gt;device]");
    assert_mentions(file_text("p.html"), ">2</a><td class=source>words[32 * i] += 1 &lt;&lt; 0;");
    json_t *timeline = json_loads(run.out, 0, NULL);
    cr_assert_eq(json_array_size(member(timeline, "traceEvents")), 1 + 2 + 4, "%s", run.out);
    json_decref(timeline);
    assert_mentions(run.out, "stream 1");
}

Test(run, several_cards_get_the_same_input_and_only_the_first_is_heard) {
    put_file("input", "a\nb\nc\n");
    const char *const scripts[] = {
        "cat input | \"$0\" run --gpu gt640,k20 --format csv --output table \"$1\" -- read",
        "\"$0\" run --gpu gt640,k20 --format csv --output table \"$1\" -- read <input",
    };
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        cr_assert_str_eq(succeeded(SHELL(scripts[i])).out, "abc");
        cr_assert_eq(count_of(file_text("table"), ",kernel,1,"), 2, "%s", file_text("table"));
        cr_assert_eq(count_of(file_text("table"), ",3,"), 2, "%s", file_text("table"));
    }
    assert_mentions(succeeded(WARPTIME(ON("gt640,k20"), ACTOR("work"))).err, "k20  total time");
}

Test(run, input_that_a_full_disk_has_cut_is_not_given_to_the_next_card) {
    const char *script = "head -c 200000 /dev/zero | \"$0\" run --gpu gt640,k20 -- wc -c";
    const struct run run = run_program((struct conditions){.file_bytes = 64 * KIB},
                                       (const char *[]){"sh", "-c", script, WARPTIME_BINARY, NULL});
    assert_failed(run, 2, "cannot keep stdin");
}

Test(run, the_processes_of_a_command_follow_one_another) {
    const struct run run =
        WARPTIME(ON(CARD), AS_JSON, "--", "sh", "-c", "\"$0\" work; cd /; \"$0\" work", RUN_ACTOR);
    cr_assert_eq(number_at(succeeded(run).json, "summary.0.calls"), 4);
    cr_assert_gt(number_at(run.json, "operations.4.start_us"),
                 number_at(run.json, "operations.3.start_us"));
    assert_mentions(succeeded(WARPTIME(ON(CARD), "--", "true")).err, "no kernel or copy reached");
}

// On this bus the copies take over 40 s, and far less to carry out.
Test(run, a_program_that_times_itself_can_read_the_predicted_time) {
    const struct run run =
        succeeded(WARPTIME(ON(CARD), "--host-clock", "predicted", "--set", "bus.gb_per_s=0.1",
                           "--set", "copy.upload_factor=0.01", ACTOR("time")));
    cr_assert_geq(strtol(run.out, NULL, 10), 41, "%s", run.out);
}

Test(run, the_report_so_far_outlives_the_program) {
    const struct run killed = WARPTIME(ON(CARD), AS_JSON, ACTOR("work", "die"));
    assert_failed(killed, 137, "report so far");
    cr_assert_eq(json_array_size(member(killed.json, "operations")), 4);

    const struct run stopped = WARPTIME(ON("gt640,k20"), AS_JSON, ACTOR("work", "stop-warptime"));
    assert_failed(stopped, 143, "report so far");
    cr_assert_eq(count_of(stopped.out, "\n"), 1, "the second card is left out");
}

Test(run, a_launch_that_was_not_waited_for_is_in_the_report_or_warned_of) {
    const struct run ended = WARPTIME(ON(CARD), AS_JSON, "--threads", "2", ACTOR("launch", "fail"));
    cr_assert_eq(json_array_size(member(ended.json, "operations")), 1);
    cr_assert_not(strstr(ended.out, "lacks"));

    const struct run killed = WARPTIME(ON(CARD), AS_JSON, "--threads", "2", ACTOR("launch", "die"));
    cr_assert_eq(json_array_size(member(killed.json, "operations")), 0);
    assert_mentions(killed.out, "lacks its last operations");

    const struct run alone = WARPTIME(ON(CARD), AS_JSON, "--threads", "1", ACTOR("launch", "die"));
    cr_assert_eq(json_array_size(member(alone.json, "operations")), 1);
}

Test(run, faults_and_unsupported_calls_are_named) {
    const struct run run = WARPTIME(ON(CARD), ACTOR("unsupported", "unsupported", "fault"));
    assert_failed(run, 1, "actor: error 700");
    cr_assert_eq(count_of(run.err, "cuIpcCloseMemHandle"), 1);
    assert_mentions(run.err, "thread");
    cr_assert_not(strstr(WARPTIME(ON(CARD), ACTOR("unsupported")).err, "no kernel or copy"));
}

// A copy of the actor that needs another library in place of libcuda.so.1.
static const char *linked_with(const char library[static 13]) {
    struct string program = {0};
    cr_assert(bytes_load(RUN_ACTOR, 64 * MIB, &program, &(wt_error){0}));
    memcpy(memmem(program.bytes, program.length, "libcuda.so.1", 13), library, 13);
    put_bytes("other", program.bytes, program.length);
    string_free(&program);
    chmod("other", S_IRWXU);
    return "./other";
}

Test(run, what_cannot_run_is_refused_with_the_remedy) {
    assert_failed(WARPTIME(ON(CARD), linked_with("libcublas.so")), 2,
                  "libcublas.so, which needs a real driver");
    assert_failed(WARPTIME(ON(CARD), linked_with("libcudart.11")), 2, "CUDA 12 or 13");
    succeeded(SHELL("objcopy --add-section .nvFatBinSegment=k.cu \"$1\" static"));
    assert_failed(WARPTIME(ON(CARD), "./static"), 2, "-cudart shared");
    assert_failed(WARPTIME(ON(CARD), "nothing"), 2, "no such file or command");
    assert_failed(WARPTIME(ON(CARD), "version"), 2, "cannot be run");
    assert_failed(WARPTIME(ON(CARD), "-DN=1", RUN_ACTOR), 2, "need a .cu file");
    assert_failed(WARPTIME(ON("gt640,v101"), RUN_ACTOR), 2, "v101");
    assert_failed(WARPTIME("run", RUN_ACTOR), 2, "--gpu");
    cr_assert_eq(unlink("cuda/bin/nvcc"), 0);
    assert_failed(WARPTIME(ON(CARD), "k.cu"), 2, "install the CUDA toolkit");
}

Test(run, a_source_is_built_once_and_for_the_default_where_nvcc_lacks_the_card) {
    put_tool("cuda/bin/nvcc",
             "#!/bin/sh\n"
             "[ \"$1\" = --version ] && exit\n"
             "case \"$*\" in *_35*) echo 'Unsupported gpu architecture'; exit 1;; esac\n"
             "echo \"built $*\" >>log\n"
             "while [ $# -gt 0 ]; do\n"
             "  case $1 in -o) cp '" RUN_ACTOR "' \"$2\";; -MF) echo 'o : k.cu' >\"$2\";; esac\n"
             "  shift\n"
             "done\n");
    cr_assert_str_eq(succeeded(WARPTIME(ON("gt640,k20"), "-DN=3", "k.cu", "--", "work")).out,
                     "42\n");
    const char *log = calls();
    cr_assert_eq(count_of(log, "built --cudart=shared -DN=3"), 1, "%s", log);
}
