// warptime calibrate: fits config values to measurements.
#include "tools/cli/selection.h"
#include "tools/cli/streams.h"
#include "tools/report/output.h"
#include "validation/calibrate/calibration.h"
#include "validation/calibrate/fitted_config.h"

enum { DEFAULT_HOLD_OUT_EVERY = 4 };

struct calibrate_options {
    struct selection selection;
    enum format format;
    struct string_list keys;
    double hold_out_every;
    const char *output_path;
};

static const struct column VALUE_COLUMNS[] = {
    {"key", "key", COLUMN_PLAIN, 0},      {"before", "before", COLUMN_PLAIN, 3},
    {"value", "fitted", COLUMN_PLAIN, 3}, {"standard_error", "standard error", COLUMN_PLAIN, 3},
    {"remark", "", COLUMN_PLAIN, 0},
};

static const struct column ERROR_COLUMNS[] = {
    {"rows", "rows", COLUMN_PLAIN, 0},
    {"after.launches", "launches", COLUMN_PLAIN, 0},
    {"before.mean_error", "mean error before", COLUMN_PERCENT, 1},
    {"after.mean_error", "after", COLUMN_PERCENT, 1},
    {"after.worst_error", "worst after", COLUMN_PERCENT, 1},
};

static bool save(const struct calibrate_options *options, const struct calibration *calibration,
                 wt_error *error) {
    const struct comparison *first = &calibration->all.pairs.items[0];
    struct fitted_config config = {
        .original = first->card,
        .gpu = first->job.gpu,
        .settings = options->selection.typed.settings,
        .has_clock = options->selection.typed.clock != NULL,
        .parameters = calibration->parameters,
        .parameter_count = calibration->key_count,
        .row_count = calibration->fitted,
        .logs = options->selection.logs,
    };
    struct output_file file = {0};
    const char *path = options->output_path;
    const bool ok = !path || (destination_open(&file, path, error) &&
                              fitted_config_write(file.stream, &config, path, error) &&
                              output_commit(&file, error));
    output_abandon(&file);
    return ok;
}

static void print_calibration(const struct calibrate_options *options,
                              const struct calibration *calibration) {
    if (options->format == FORMAT_JSON) {
        json_t *document =
            json_pack("{si so sO sO}", "schema", JSON_SCHEMA, "gpu",
                      json_text(wt_gpu_name(calibration->all.pairs.items[0].job.gpu)), "values",
                      calibration->values, "errors", calibration->errors);
        print_json(stdout, document);
        json_decref(document);
    } else {
        print_table(stdout, options->format, VALUE_COLUMNS, COUNT_OF(VALUE_COLUMNS),
                    calibration->values);
    }
    if (options->format == FORMAT_TEXT) {
        putchar('\n');
        print_table(stdout, FORMAT_TEXT, ERROR_COLUMNS, COUNT_OF(ERROR_COLUMNS),
                    calibration->errors);
    }
    if (calibration->all.unpaired.count > 0)
        report_note("%zu rows or launches are unpaired; `warptime validate` lists them",
                    calibration->all.unpaired.count);
    if (calibration->fitted == calibration->timed)
        report_note("no row was left out, so nothing tests this fit");
}

static bool check_options(const struct calibrate_options *options, wt_error *error) {
    double every = options->hold_out_every;
    if (options->keys.count == 0)
        return FAIL(error, "nothing to fit; name config keys with --fit, such as --fit "
                           "dram.latency_ns (`warptime gpus CARD` lists them)");
    return isnan(every) || (every != 1 && every == floor(every) && every <= UINT32_MAX) ||
           FAIL(error, "--hold-out takes a whole number from 2, or 0 to fit every row");
}

static int run_calibrate(void *typed, struct string_list operands) {
    struct calibrate_options *options = typed;
    struct calibration calibration = {0};
    wt_error error = {0};
    if (!check_options(options, &error))
        return report_failure(&error);
    const size_t every =
        isnan(options->hold_out_every) ? DEFAULT_HOLD_OUT_EVERY : (size_t)options->hold_out_every;
    struct progress progress = progress_start("calibrating");
    run_options_complete(&options->selection.run, &progress);
    bool is_fitted = comparisons_gather(&calibration.all, operands.count ? operands.items[0] : NULL,
                                        &options->selection, &error) &&
                     calibration_fit(&calibration, options->keys, every, &error);
    progress_end(&progress);
    if (is_fitted) {
        print_calibration(options, &calibration);
        note_result_is_printed();
    }
    int status =
        is_fitted && save(options, &calibration, &error) ? EXIT_DONE : report_failure(&error);
    calibration_free(&calibration);
    return status;
}

#define AT(member) offsetof(struct calibrate_options, member)

static const struct option_rule FIT_RULES[] = {
    {"--fit", OPTION_WORDS, AT(keys), "KEY[,KEY]", "the config values to fit", NULL},
    {"--hold-out", OPTION_NUMBER, AT(hold_out_every), "N",
     "leave every Nth row out of the fit (4; 0: none), unless rows are labelled fit and test",
     NULL},
    {"--output", OPTION_OUTPUT, AT(output_path), "FILE", "write a config with the fitted values",
     NULL},
    {0},
};

const struct command calibrate_command = {
    .name = "calibrate",
    .summary = "which config values fit these measurements?",
    .operands = "[WORKLOAD]",
    .most_operands = 1,
    .description = "Rows pair with launches as in validate. Each value stays within its bounds.",
    .example = "warptime calibrate app.cfg --measured trace.csv --gpu v100 \\\n"
               "    --fit dram.read_efficiency,launch.overhead_ns --output my-v100.cfg",
    .groups = (const struct option_group[]){{"fit", FIT_RULES, 0},
                                            {NULL, format_rules, AT(format)},
                                            SELECTION_GROUPS(AT(selection)),
                                            {0}},
    .options_bytes = sizeof(struct calibrate_options),
    .run = run_calibrate,
};
