// warptime occupancy: how many blocks fit on an SM, for given figures or for a kernel.
#include "model/config/gpu.h"
#include "model/study/fit.h"
#include "tools/cli/launch_options.h"
#include "tools/report/curves.h"
#include "tools/report/prediction.h"

struct occupancy_options {
    struct launch_text launch;
    uint32_t barriers;
    bool no_toolchain;
    enum format format;
};

#define PART(member) offsetof(struct occupancy_options, member)

static const struct option_rule block_rules[] = {
    {"--block", OPTION_WORD, PART(launch.block), "SHAPE", "threads a block: 256, 16,16 or 16x16x1",
     NULL},
    {"--regs", OPTION_WORD, PART(launch.registers), "N",
     "registers a thread (default: the kernel's)", NULL},
    {"--shared", OPTION_WORD, PART(launch.shared), "BYTES",
     "shared memory a block; with a FILE, the dynamic part", NULL},
    {"--barriers", OPTION_COUNT, PART(barriers), "N",
     "named barriers a block (default: the kernel's)", NULL},
    {"--blocks-per-sm", OPTION_WORD, PART(launch.blocks_per_sm), "N",
     "at most N resident blocks an SM", NULL},
    {"--carveout", OPTION_WORD, PART(launch.carveout), "BYTES",
     "preferred shared memory an SM (default: the driver's choice)", NULL},
    {0},
};

static const struct option_rule toolchain_rules[] = {
    {"--no-toolchain", OPTION_FLAG, PART(no_toolchain), NULL,
     "call no NVIDIA tool: registers for PTX are estimated", NULL},
    {0},
};

static const struct option_group groups[] = {
    {"card", card_rules, PART(launch)},      {"block", block_rules, 0},
    {"code", code_rules, PART(launch)},      {NULL, toolchain_rules, 0},
    {"results", format_rules, PART(format)}, {0},
};

static const struct column columns[] = {
    {.key = "launch"},         {.key = "gpu"},          {.key = "threads"},
    {.key = "registers"},      {.key = "shared_bytes"}, {.key = "blocks_per_sm"},
    {.key = "warps_per_sm"},   {.key = "theoretical"},  {.key = "limiters"},
    {.key = "carveout_bytes"}, {.key = "reason"},
};

static void print_occupancy(const struct job *job, const wt_block_needs *needs,
                            const wt_occupancy *occupancy) {
    const struct gpu_config *config = gpu_config_of(job->gpu);
    if (job->text.name) {
        print_plain(stdout, job->text.name);
        fputs(": ", stdout);
    }
    printf("%u threads, %u registers a thread and %s shared a block, on ", needs->threads,
           needs->registers, as_bytes(needs->shared_bytes).chars);
    print_plain(stdout, wt_gpu_title(job->gpu));
    printf("\n\n  occupancy   %.0f%%: %u of %u warps an SM, in %u block%s\n",
           100 * occupancy->theoretical, occupancy->warps_per_sm, config->sm.max_warps,
           occupancy->blocks_per_sm, plural(occupancy->blocks_per_sm));
    if (occupancy->blocks_per_sm == 0) {
        printf("  cannot run  %s\n", occupancy->reason);
        return;
    }
    printf("  limited by  %s\n", as_limiters(occupancy->limiters).chars);
    printf("  carve-out   %s of shared memory an SM\n", as_bytes(occupancy->carveout_bytes).chars);
    printf("  one wave    %s blocks on %u SMs\n",
           as_count((double)occupancy->blocks_per_sm * config->chip.sms).chars, config->chip.sms);
    if (needs->shared_bytes > config->shared.block_bytes)
        printf("  opt in      above %s a block needs cudaFuncAttributeMaxDynamicSharedMemorySize\n",
               as_bytes(config->shared.block_bytes).chars);
}

static bool report(const struct occupancy_options *options, const struct job *job, json_t *rows,
                   wt_error *error) {
    struct fit fit;
    if (!job_fit(job, options->barriers, &fit, error))
        return false;
    json_t *warnings = fit_warnings_json(job);
    for (size_t i = 0; i < json_array_size(warnings); i++)
        report_note("%s", json_string_value(json_array_get(warnings, i)));
    json_decref(warnings);

    json_t *row = fit_json(job, &fit);
    if (options->format == FORMAT_JSON) {
        add_curves_json(row, job->gpu, &fit.needs);
        print_json(stdout, row);
    } else if (options->format == FORMAT_TEXT) {
        fputs(json_array_size(rows) > 0 ? "\n" : "", stdout);
        print_occupancy(job, &fit.needs, &fit.occupancy);
        print_curves(stdout, job->gpu, &fit.needs);
    }
    json_array_append_new(rows, row);
    return true;
}

static bool report_figures(const struct occupancy_options *options, json_t *rows, wt_error *error) {
    struct job job;
    const bool ok = job_prepare_without_code(&job, &options->launch, error) &&
                    report(options, &job, rows, error);
    job_free(&job);
    return ok;
}

static int report_launches(const struct occupancy_options *options, const struct workload *workload,
                           struct code_cache *cache, json_t *rows) {
    struct launch_failures failures = {0};
    for (size_t i = 0; i < workload->launches.count; i++) {
        const struct launch_text *launch = &workload->launches.items[i];
        wt_error error = {0};
        struct job job;
        const bool ok =
            job_prepare(&job, launch, cache, &error) && report(options, &job, rows, &error);
        job_free(&job);
        if (!ok)
            report_launch_failure(&failures, launch->name, &error);
        if (failures.status == EXIT_INTERRUPTED)
            break;
    }
    return failures.status;
}

static int report_file(const struct occupancy_options *options, const char *file, json_t *rows) {
    wt_error error = {0};
    struct workload workload = {0};
    struct run_options run = {.no_toolchain = options->no_toolchain};
    run_options_complete(&run, NULL);
    struct code_cache *cache = code_cache_create(&run, &error);
    const int status =
        cache && launches_resolve(file, &options->launch, run.data_folder, &workload, &error)
            ? report_launches(options, &workload, cache, rows)
            : report_failure(&error);
    code_cache_free(cache);
    workload_free(&workload);
    return status;
}

static int run_occupancy(void *filled, struct string_list operands) {
    const struct occupancy_options *options = filled;
    wt_error error = {0};
    json_t *rows = json_array();
    int status = EXIT_DONE;
    if (operands.count > 0)
        status = report_file(options, operands.items[0], rows);
    else if (!report_figures(options, rows, &error))
        status = report_failure(&error);
    if (options->format == FORMAT_CSV && json_array_size(rows) > 0)
        print_table(stdout, FORMAT_CSV, columns, COUNT_OF(columns), rows);
    json_decref(rows);
    return status;
}

const struct command occupancy_command = {
    .name = "occupancy",
    .summary = "how many blocks fit on an SM, and what limits it?",
    .operands = "[FILE]",
    .most_operands = 1,
    .description =
        "With a FILE, as for predict, registers and static shared memory come from the kernel.",
    .example = "warptime occupancy --gpu gtx960 --block 256 --regs 32 --shared 0\n"
               "warptime occupancy kernels.cu --kernel saxpy --gpu v100 --block 256",
    .groups = groups,
    .options_bytes = sizeof(struct occupancy_options),
    .run = run_occupancy,
};
