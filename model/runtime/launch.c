// A launch is computed first, on a view, which tells whether it repeats an earlier one. If not, it
// is timed on the memory as it was, or on a snapshot of that. Only then do its writes and its lines
// reach the device.
#include "isa/arguments/parameters.h"
#include "isa/base/demangle.h"
#include "isa/exec/execute_all.h"
#include "model/launch/kernel.h"
#include "model/runtime/save.h"
#include "model/runtime/unvalued.h"
#include "model/study/explain/explanation.h"
#include "model/study/page/in_memory.h"
#include "model/study/page/prediction.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

// A kernel is explained at its first launch, and again at each that is this much longer. The first
// has cold caches, so it also gives way to a later one that is not this much shorter.
static const double EXPLAINED_AGAIN_AT = 1.5;

struct launch {
    wt_device *device;
    wt_function *function;
    const wt_call *call;
    struct device_launch on_device;
    struct job job;
    wt_kernel kernel; // with the call's cluster
    struct simulation simulation;
    bool may_be_saved; // so its writes wait in a view
    struct memory *view;
    struct launch_outcome outcome;
    struct arena arena;
    wt_error *error;
};

static bool fail_as(const struct launch *launch, wt_failure failure) {
    return runtime_fail(launch->device,
                        launch->error->status == WT_NO_MEMORY ? WT_FAILURE_OUT_OF_MEMORY : failure);
}

static uint64_t resident_blocks(const struct simulation *simulation) {
    return (uint64_t)simulation->sms * simulation->occupancy.blocks_per_sm;
}

// The checks of `predict` name its options.
static bool refuse_shape(const struct launch *launch) {
    const struct simulation *simulation = &launch->simulation;
    char *message = launch->error->message;
    const bool is_shape = strncmp(message, "--", 2) == 0;
    if (is_shape)
        memmove(message, message + 2, strlen(message + 2) + 1);
    error_locate(launch->error, "a launch of %s failed",
                 shown_name(simulation->program->name).chars);
    const bool is_too_wide = wt_function_needs(launch->function, &launch->job.launch).threads >
                             simulation->gpu->sm.max_block_threads;
    return fail_as(launch, is_shape || is_too_wide ? WT_FAILURE_INVALID_SHAPE
                                                   : WT_FAILURE_OUT_OF_RESOURCES);
}

static bool prepare(struct launch *launch) {
    wt_device *device = launch->device;
    wt_function *function = launch->function;
    const wt_call *call = launch->call;
    wt_launch shape = {.dynamic_shared_bytes = call->launch.dynamic_shared_bytes,
                       .cache = WT_CACHE_UPLOADED,
                       .timer = device->timer,
                       .has_carveout = call->launch.has_carveout,
                       .carveout_bytes = call->launch.carveout_bytes};
    for (size_t axis = 0; axis < 3; axis++) {
        shape.grid[axis] = call->launch.grid[axis] + (axis > 0 && call->launch.grid[axis] == 0);
        shape.block[axis] = call->launch.block[axis] + (axis > 0 && call->launch.block[axis] == 0);
    }
    launch->on_device = (struct device_launch){
        &device->card, &function->globals, call->parameters,
        is_code_cached(&device->code, &function->fetch, gpu_config_of(device->gpu))};
    launch->job = (struct job){.gpu = device->gpu,
                               .kernel = function->kernel,
                               .launch = shape,
                               .code_note = function->kernel->why_lowered,
                               .on_device = &launch->on_device};
    launch->kernel = *function->kernel;
    wt_kernel_set_cluster(&launch->kernel, call->cluster);
    memcpy(launch->job.cluster, call->cluster, sizeof call->cluster);
    if (!device_prepare(&launch->simulation, &launch->on_device, device->gpu, &launch->kernel,
                        &launch->job.launch, &device->options, launch->error))
        return refuse_shape(launch);
    const struct simulation *simulation = &launch->simulation;
    if (call->is_cooperative && simulation->blocks > resident_blocks(simulation))
        return FAIL_AS(
            device, WT_FAILURE_COOPERATIVE_TOO_LARGE, launch->error,
            "a cooperative launch of %s failed: it has %s blocks, and %s holds %s at once",
            shown_name(simulation->program->name).chars, as_count((double)simulation->blocks).chars,
            wt_gpu_name(device->gpu), as_count((double)resident_blocks(simulation)).chars);
    globals_refresh(&function->globals, device->card.memory);
    return true;
}

static wt_failure failure_of(enum fault_kind fault) {
    switch (fault) {
    case FAULT_OUT_OF_BOUNDS:
    case FAULT_STACK_OVERFLOW:
        return WT_FAILURE_ILLEGAL_ADDRESS;
    case FAULT_MISALIGNED:
        return WT_FAILURE_MISALIGNED_ADDRESS;
    case FAULT_ASSERT:
        return WT_FAILURE_ASSERT;
    case FAULT_TRAP:
    case FAULT_ILLEGAL_INSTRUCTION:
        return WT_FAILURE_TRAP;
    case FAULT_ENDLESS:
        return WT_FAILURE_ENDLESS;
    default:
        return WT_FAILURE_UNSUPPORTED;
    }
}

static bool compute(struct launch *launch) {
    wt_device *device = launch->device;
    const struct simulation *simulation = &launch->simulation;
    struct launch_outcome *outcome = &launch->outcome;
    if (device->skips_values)
        return guess_outcome(device, launch->function, launch->call->parameters, outcome) ||
               OUT_OF_MEMORY(launch->error) || fail_as(launch, WT_FAILURE_OUT_OF_MEMORY);
    backlog_advance(&device->backlog, device->options.threads);
    const int64_t idle_threads = (int64_t)device->options.threads - device->backlog.side_timings;
    const struct execute_options options = {.threads = (unsigned)later(idle_threads, 1),
                                            .resident_blocks =
                                                (uint32_t)resident_blocks(simulation),
                                            .wants_trace = true};
    struct bindings bindings = launch->function->globals.bindings;
    struct memory *memory = device->card.memory;
    launch->may_be_saved = saver_wants(&device->saver, simulation->program->name);
    if (launch->function->is_timed_on_old_memory || launch->may_be_saved)
        memory = launch->view = memory_view(memory, launch->error);
    const bool ok = memory &&
                    parameters_bind(&bindings, simulation->program, memory,
                                    launch->call->parameters, &launch->arena, launch->error) &&
                    execute_all(simulation->program, &simulation->setup, memory, &bindings,
                                &options, outcome, launch->error);
    if (outcome->output.length > 0)
        string_add_bytes(&device->output, outcome->output.bytes, outcome->output.length);
    if (outcome->assertions.length > 0)
        string_add(&device->assertions, outcome->assertions.bytes);
    for (size_t i = 0; i < outcome->warnings.count; i++)
        wt_device_warn(device, outcome->warnings.lines[i]);
    return ok || fail_as(launch, failure_of(outcome->fault));
}

static struct launch_signature signature_of(const struct launch *launch) {
    const wt_launch *shape = &launch->job.launch;
    const uint32_t words[] = {shape->grid[0],
                              shape->grid[1],
                              shape->grid[2],
                              shape->block[0],
                              shape->block[1],
                              shape->block[2],
                              launch->job.cluster[0],
                              launch->job.cluster[1],
                              launch->job.cluster[2],
                              shape->has_carveout,
                              shape->carveout_bytes,
                              shape->dynamic_shared_bytes,
                              launch->on_device.is_code_cached};
    return (struct launch_signature){
        .shape_hash = XXH3_64bits(words, sizeof words),
        .control_hash = launch->outcome.control_hash,
        .address_hash = launch->outcome.address_hash,
        .l2 = device_l2_outlook(&launch->device->card, &launch->outcome.lines)};
}

// Only the program's process has the code, so it writes its kernels' part of the run's page.
static bool add_sections(json_t *prediction, const struct explanation *explanation,
                         wt_error *error) {
    const char *card = wt_gpu_name(explanation->job->gpu);
    const char *kernel = explanation->job->kernel->program->name;
    struct page_in_memory page;
    if (!page_open(&page, error))
        return false;
    write_prediction_sections(page.stream, explanation,
                              XXH32(kernel, strlen(kernel), XXH32(card, strlen(card), 0)));
    return page_close_into(&page, prediction, error);
}

// With its explanation, if one is due. NULL after a failure.
static json_t *describe(struct launch *launch, const wt_result *result) {
    wt_function *function = launch->function;
    if (!launch->device->explains ||
        result->duration_us < EXPLAINED_AGAIN_AT * function->explained_us)
        return prediction_json(&launch->job, result);
    function->explained_us =
        result->duration_us /
        (function->fetch.has_run ? 1 : EXPLAINED_AGAIN_AT * EXPLAINED_AGAIN_AT);
    struct explanation explanation;
    wt_result *profiled =
        job_explain(&launch->job, &launch->device->options, &explanation, launch->error);
    json_t *prediction = profiled ? explained_prediction_json(&explanation) : NULL;
    if (prediction && launch->device->has_page &&
        !add_sections(prediction, &explanation, launch->error)) {
        json_decref(prediction);
        prediction = NULL;
    }
    wt_result_free(profiled);
    return prediction;
}

static bool time_now(struct launch *launch, struct timed_before *timed) {
    wt_device *device = launch->device;
    timed->result = job_predict(&launch->job, &device->options, launch->error);
    json_t *prediction = timed->result ? describe(launch, timed->result) : NULL;
    backlog_settle(&device->backlog); // predictions are logged in order
    if (!prediction ||
        !log_prediction(&device->log, &launch->job, prediction, timed->timing, launch->error)) {
        wt_result_free(timed->result);
        if (device->skips_values && launch->error->status == WT_KERNEL_FAULT)
            error_locate(launch->error, "with --skip-values, which may be the cause");
        return fail_as(launch, WT_FAILURE_UNSUPPORTED);
    }
    if (launch->may_be_saved)
        timed->saved =
            save_launch(device, launch->function, launch->call, launch->on_device.is_code_cached,
                        &launch->outcome.lines, timed->result);
    return true;
}

// --full has threads of its own, a guessed outcome does not say what to copy, and explanations and
// saved launches follow from the result.
static struct side_timing *time_on_the_side(struct launch *launch, const wt_order *order) {
    wt_device *device = launch->device;
    if (!order->may_lag || device->options.threads == 1 || device->options.full ||
        device->skips_values || device->explains || launch->may_be_saved)
        return NULL;
    backlog_advance(&device->backlog, device->options.threads - 1);
    return side_timing_start(&launch->job, &launch->outcome,
                             launch->function->is_timed_on_old_memory);
}

static const struct timed_before *time_afresh(struct launch *launch, const wt_order *order,
                                              struct launch_signature signature,
                                              struct side_timing **side) {
    wt_device *device = launch->device;
    struct timed_before timed = {signature, .timing = device->log.timing_count++};
    if (!make_room_for_timing(&launch->function->timings)) {
        (void)(OUT_OF_MEMORY(launch->error) || fail_as(launch, WT_FAILURE_OUT_OF_MEMORY));
        return NULL;
    }
    *side = time_on_the_side(launch, order);
    if (!*side && !time_now(launch, &timed))
        return NULL;
    if (signature.l2.pinned_lines > 0)
        wt_device_warn(device, "a kernel's accesses to mapped memory are timed over the bus as if "
                               "no copy were using it; the host's own accesses take no time");
    return remember_timing(&launch->function->timings, timed);
}

static const struct timed_before *run(struct launch *launch, wt_order *order) {
    wt_device *device = launch->device;
    if (!prepare(launch) || !compute(launch))
        return NULL;
    backlog_advance(&device->backlog, order->may_lag ? device->options.threads : 0);
    const struct launch_signature signature = signature_of(launch);
    struct computed operation = {
        .logged.kind = OPERATION_KERNEL,
        .demand = {.engine = ENGINE_SMS, .needs_share = launch->call->is_cooperative},
        .timings = &launch->function->timings};
    const struct timed_before *timed = find_repeat(operation.timings, &signature);
    operation.logged.is_repeat = timed != NULL;
    timed = timed ? timed : time_afresh(launch, order, signature, &operation.side);
    if (!timed)
        return NULL;
    operation.logged.timing = timed->timing;
    operation.awaits_timing = !timed->result;
    if (timed->result)
        set_kernel_demand(&operation.demand, &launch->job, timed->result);
    const struct program *program = launch->simulation.program;
    fetch_code(&device->code, &launch->function->fetch,
               program->instructions[program->instruction_count - 1].code_offset,
               launch->simulation.gpu);
    saver_note_call(&device->saver, program->name, timed->saved);
    device_use_lines(&device->card, &launch->outcome.lines);
    return runtime_place(device, operation, order, launch->error) ? timed : NULL;
}

static const struct timed_before *submit(wt_device *device, wt_function *function,
                                         const wt_call *call, wt_order *order, wt_error *error) {
    if (call->size != sizeof *call) {
        (void)FAIL_AS(
            device, WT_FAILURE_INVALID_VALUE, error,
            "wt_call.size is %zu, and this library knows %zu; set it to the struct's sizeof",
            call->size, sizeof *call);
        return NULL;
    }
    struct launch launch = {.device = device, .function = function, .call = call, .error = error};
    const struct timed_before *timed =
        runtime_check_order(device, order, error) ? run(&launch, order) : NULL;
    if (!timed && device->failure >= WT_FAILURE_ILLEGAL_ADDRESS)
        (void)log_fault(&device->log, error->message, &(wt_error){0});
    else if (!timed)
        wt_device_warn(device, error->message);
    if (launch.view)
        memory_commit(launch.view);
    memory_free(launch.view);
    launch_outcome_free(&launch.outcome);
    arena_free(&launch.arena);
    return timed;
}

bool wt_device_submit(wt_device *device, wt_function *function, const wt_call *call,
                      wt_order *order, wt_error *error) {
    return submit(device, function, call, order, error) != NULL;
}

const wt_result *wt_device_launch(wt_device *device, wt_function *function, const wt_call *call,
                                  wt_order *order, wt_error *error) {
    order->may_lag = false;
    const struct timed_before *timed = submit(device, function, call, order, error);
    return timed ? timed->result : NULL;
}

static char *take_text(struct string *string) {
    char *text = string->bytes;
    *string = (struct string){0};
    return text;
}

char *wt_device_take_output(wt_device *device) {
    return take_text(&device->output);
}

char *wt_device_take_assertions(wt_device *device) {
    return take_text(&device->assertions);
}
