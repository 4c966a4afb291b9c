// warptime predict: how long each launch takes. A launch that fails is reported and the rest still
// run; the exit status is that of the first failure.
#include "tools/cli/extras.h"
#include "tools/cli/launch_options.h"
#include "tools/report/explain/text.h"
#include "tools/report/nvprof_trace.h"
#include "tools/report/prediction.h"

struct predict_options {
    struct launch_text launch;
    struct run_options run;
    bool checksums;
    unsigned format; // an enum format, or FORMAT_NVPROF
    struct extras_options extras;
};

enum { FORMAT_NVPROF = FORMAT_CSV + 1 };

static const char *const format_names[] = {"text", "json", "csv", "nvprof", NULL};

#define PART(member) offsetof(struct predict_options, member)

static const struct option_rule result_rules[] = {
    {"--format", OPTION_CHOICE, PART(format), NULL,
     "how results are printed (default: text); nvprof is a GPU trace", format_names},
    {"--checksums", OPTION_FLAG, PART(checksums), NULL,
     "compute every value; report each buffer's sum and CRC-32", NULL},
    {0},
};

static const struct option_group groups[] = {
    {"card", card_rules, PART(launch)},
    {"code", code_rules, PART(launch)},
    {"launch", launch_rules, PART(launch)},
    {"simulation", run_rules, PART(run)},
    {"results", result_rules, 0},
    {NULL, extras_rules, PART(extras)},
    {0},
};

struct session {
    const struct predict_options *options;
    struct code_cache *cache;
    json_t *rows; // the results so far
    struct extras extras;
    struct nvprof_trace trace;
};

static wt_result *simulate(struct session *session, const struct job *job, wt_error *error) {
    const struct predict_options *options = session->options;
    struct progress progress = progress_start(job->text.name ? job->text.name : "predicting");
    wt_options how = prediction_options(&options->run);
    how.checksums = options->checksums;
    how.context = &progress;
    wt_result *result = extras_predict(&session->extras, job, &how, error);
    progress_end(&progress);
    return result;
}

// A trace has no place for these.
static void note_approximations(const struct job *job, const wt_result *result) {
    if (job->code_note)
        report_note("the code is the built-in lowering's: %s", job->code_note);
    json_t *warnings = job_warnings_json(job, result);
    for (size_t i = 0; i < json_array_size(warnings); i++)
        report_note("%s", json_string_value(json_array_get(warnings, i)));
    json_decref(warnings);
}

static void report(struct session *session, const struct job *job, const wt_result *result) {
    const bool is_explained = session->options->extras.explain;
    json_t *row = is_explained ? explained_prediction_json(&session->extras.explanation)
                               : prediction_json(job, result);
    if (session->options->format == FORMAT_JSON) {
        print_json(stdout, row);
    } else if (session->options->format == FORMAT_TEXT) {
        fputs(json_array_size(session->rows) > 0 ? "\n" : "", stdout);
        print_prediction(stdout, job, result);
        if (is_explained)
            print_explanation(stdout, &session->extras.explanation);
    } else if (session->options->format == FORMAT_NVPROF) {
        print_nvprof_row(stdout, &session->trace, job, result);
        note_approximations(job, result);
    }
    json_array_append_new(session->rows, row);
    fflush(stdout);
}

static bool predict_launch(struct session *session, const struct launch_text *launch,
                           wt_error *error) {
    struct job job;
    if (!job_prepare(&job, launch, session->cache, error))
        return false;
    wt_result *result = simulate(session, &job, error);
    const bool ok = result != NULL;
    if (ok)
        report(session, &job, result);
    wt_result_free(result);
    job_free(&job);
    return ok;
}

static int predict_all(struct session *session, const struct workload *workload) {
    struct launch_failures failures = {0};
    for (size_t i = 0; i < workload->launches.count && !ferror(stdout); i++) {
        wt_error error = {.status = WT_CANCELLED};
        if (!was_interrupted() && predict_launch(session, &workload->launches.items[i], &error))
            continue;
        if (error.status == WT_CANCELLED)
            return report_failure(&error);
        report_launch_failure(&failures, workload->launches.items[i].name, &error);
    }
    return failures.status;
}

static bool check_format(const struct predict_options *options, wt_error *error) {
    if (options->extras.explain && options->format > FORMAT_JSON)
        return FAIL(error, "--explain needs --format text or json");
    return !options->checksums || options->format != FORMAT_NVPROF ||
           FAIL(error, "--checksums needs --format text, json or csv");
}

static int run_predict(void *filled, struct string_list operands) {
    struct predict_options *options = filled;
    run_options_complete(&options->run, NULL);
    wt_error error = {0};
    struct workload workload = {0};
    if (!check_format(options, &error))
        return report_failure(&error);
    const char *file = operands.items[0];
    struct session session = {.options = options,
                              .cache = code_cache_create(&options->run, &error),
                              .rows = json_array()};
    const bool is_ready =
        session.cache &&
        launches_resolve(file, &options->launch, options->run.data_folder, &workload, &error) &&
        extras_open(&session.extras, &options->extras, file, workload.launches.count, &error);
    int status = is_ready ? predict_all(&session, &workload) : report_failure(&error);
    note_result_is_printed();
    if (!extras_close(&session.extras, &error))
        status = report_failure(&error);
    if (options->format == FORMAT_CSV && json_array_size(session.rows) > 0)
        print_predictions_csv(stdout, session.rows);
    json_decref(session.rows);
    code_cache_free(session.cache);
    workload_free(&workload);
    return status;
}

const struct command predict_command = {
    .name = "predict",
    .summary = "how long does this launch take, and why?",
    .operands = "FILE",
    .fewest_operands = 1,
    .most_operands = 1,
    .description =
        "FILE is CUDA source, PTX, a cubin, a listing from nvdisasm or cuobjdump, a program, "
        "object or\n"
        "library, a workload .cfg, or a name that `warptime workloads` lists.\n\n"
        "A SPEC is a scalar such as i32:5 or f32:0.5, or a buffer: f32[N] holds zeros, and may be\n"
        "followed by =3.5, =iota(start,step), =rand(lo,hi) or =file(PATH). pinned:f32[N] is host\n"
        "memory. Types: i8 u8 i16 u16 i32 u32 i64 u64 f16 bf16 f32 f64.",
    .example = "warptime predict saxpy-1048576 --gpu v100\n"
               "warptime predict saxpy.cu --gpu h100-sxm --grid 4096 --block 256 \\\n"
               "    --arg 'f32[1048576]=rand(0,1)' --arg 'f32[1048576]=rand(0,1)' \\\n"
               "    --arg f32:0.5 --arg i32:1048576",
    .groups = groups,
    .options_bytes = sizeof(struct predict_options),
    .run = run_predict,
};
