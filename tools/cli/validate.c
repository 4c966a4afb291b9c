// warptime validate: predictions beside measurements.
#include "tools/cli/selection.h"
#include "tools/cli/streams.h"
#include "tools/report/output.h"
#include "tools/report/validation.h"

enum { COUNTERS_SHOWN_UP_TO_LAUNCHES = 20 };

struct validate_options {
    struct selection selection;
    enum format format;
    double max_error_percent;
    bool shows_counters;
    const char *plot_path, *page_path;
};

static bool write_view(const char *path, bool (*write)(FILE *, const json_t *),
                       const json_t *findings, wt_error *error) {
    struct output_file file = {0};
    if (!path)
        return true;
    bool is_written = destination_open(&file, path, error) &&
                      (write(file.stream, findings) || OUT_OF_MEMORY(error)) &&
                      output_commit(&file, error);
    output_abandon(&file);
    return is_written;
}

static void print_notes(const struct comparisons *all, const json_t *findings) {
    const json_t *launches = json_object_get(findings, "launches");
    struct warnings notes = {0};
    for (size_t i = 0; i < all->measurements.warnings.count; i++)
        warn(&notes, "%s", all->measurements.warnings.lines[i]);
    for (size_t i = 0; i < json_array_size(launches); i++) {
        const json_t *warnings = json_object_get(json_array_get(launches, i), "warnings");
        for (size_t w = 0; w < json_array_size(warnings); w++)
            warn(&notes, "%s", json_string_value(json_array_get(warnings, w)));
    }
    for (size_t i = 0; i < notes.count; i++)
        report_note("%s", notes.lines[i]);
    warnings_free(&notes);
}

static int check_threshold(const json_t *findings, double max_error_percent) {
    const json_t *summaries = json_object_get(findings, "summaries");
    int status = EXIT_DONE;
    if (!isnan(max_error_percent) && json_array_size(summaries) == 0) {
        report_note("no paired row has a duration to hold to --max-error");
        return EXIT_THRESHOLD_MISSED;
    }
    for (size_t i = 0; i < json_array_size(summaries); i++) {
        const json_t *summary = json_array_get(summaries, i);
        double percent = 100 * number_in(summary, "mean_error");
        if (percent > max_error_percent && !json_is_true(json_object_get(summary, "is_part"))) {
            report_note("a mean error of %.2f%% is above --max-error %g", percent,
                        max_error_percent);
            status = EXIT_THRESHOLD_MISSED;
        }
    }
    return status;
}

static int report(const struct validate_options *options, const struct comparisons *all,
                  const json_t *findings) {
    wt_error error = {0};
    if (options->format == FORMAT_JSON)
        print_json(stdout, findings);
    else if (options->format == FORMAT_CSV)
        print_findings_csv(stdout, findings, options->shows_counters);
    else
        print_findings(stdout, findings,
                       options->shows_counters ||
                           (options->selection.logs.count > 0 &&
                            all->pairs.count <= COUNTERS_SHOWN_UP_TO_LAUNCHES));
    note_result_is_printed();
    if (options->format == FORMAT_CSV && all->unpaired.count > 0)
        report_note("%zu rows or launches are unpaired; text and JSON list them",
                    all->unpaired.count);
    print_notes(all, findings);
    if (!write_view(options->plot_path, write_findings_plot, findings, &error) ||
        !write_view(options->page_path, write_findings_page, findings, &error))
        return report_failure(&error);
    int status = check_threshold(findings, options->max_error_percent);
    for (size_t i = 0; i < all->pairs.count; i++)
        if (!all->pairs.items[i].result)
            status = report_failure(&all->pairs.items[i].failure);
    return status;
}

static int run_validate(void *typed, struct string_list operands) {
    struct validate_options *options = typed;
    struct progress progress = progress_start("validating");
    run_options_complete(&options->selection.run, &progress);
    struct comparisons all = {0};
    wt_error error = {0};
    json_t *findings = NULL;
    if (comparisons_gather(&all, operands.count ? operands.items[0] : NULL, &options->selection,
                           &error) &&
        comparisons_predict(&all, all.pairs.count, NULL, &error))
        findings = findings_json(&all, &error);
    progress_end(&progress);
    int status = findings ? report(options, &all, findings) : report_failure(&error);
    json_decref(findings);
    comparisons_free(&all);
    return status;
}

#define AT(member) offsetof(struct validate_options, member)

static const struct option_rule REPORT_RULES[] = {
    {"--max-error", OPTION_NUMBER, AT(max_error_percent), "PERCENT",
     "exit with 1 if a suite's mean error is above this", NULL},
    {"--counters", OPTION_FLAG, AT(shows_counters), NULL,
     "show counters however many launches there are; in CSV, instead of durations", NULL},
    {"--plot", OPTION_OUTPUT, AT(plot_path), "FILE", "write predicted against measured as SVG",
     NULL},
    {"--html", OPTION_OUTPUT, AT(page_path), "FILE", "write everything as one page", NULL},
    {0},
};

const struct command validate_command = {
    .name = "validate",
    .summary = "how far are predictions from measurements?",
    .operands = "[WORKLOAD]",
    .most_operands = 1,
    .description =
        "Rows pair with launches by kernel name and shape. The card, timer and clocks come\n"
        "from the log where it has them. --gpu alone runs that card's shipped suites, and\n"
        "a folder from `record` has its own measurements.",
    .example = "warptime validate app.cfg --measured trace.csv --plot app.svg --max-error 10\n"
               "warptime validate --gpu v100",
    .groups = (const struct option_group[]){{"report", REPORT_RULES, 0},
                                            {NULL, format_rules, AT(format)},
                                            SELECTION_GROUPS(AT(selection)),
                                            {0}},
    .options_bytes = sizeof(struct validate_options),
    .run = run_validate,
};
