#include "model/study/explain/explanation.h"

#include "isa/base/files.h"

static const char *const stall_meanings[WT_STALL_KINDS] = {
    [WT_STALL_ISSUING] = "the warp issues an instruction",
    [WT_STALL_NOT_SELECTED] = "ready, but another warp issues",
    [WT_STALL_DEPENDENCY] = "waits for an arithmetic result",
    [WT_STALL_PIPE] = "an arithmetic pipe is busy",
    [WT_STALL_SHORT_WAIT] = "waits for shared memory, a shuffle or a special function",
    [WT_STALL_MEMORY] = "waits for global or local data",
    [WT_STALL_MEMORY_QUEUE] = "the queue to the load/store unit is full",
    [WT_STALL_CONSTANT] = "waits for the constant cache",
    [WT_STALL_BARRIER] = "waits for other warps at a barrier",
    [WT_STALL_BRANCH] = "resolves a branch",
    [WT_STALL_FETCH] = "waits for instructions",
    [WT_STALL_SLEEP] = "sleeps, or waits at a fence",
    [WT_STALL_DRAIN] = "has exited, and waits for its memory operations",
};

const char *stall_meaning(wt_stall stall) {
    return stall_meanings[stall];
}

static double total_cycles(const double stall_cycles[WT_STALL_KINDS]) {
    double total = 0;
    for (size_t stall = 0; stall < WT_STALL_KINDS; stall++)
        total += stall_cycles[stall];
    return total;
}

double stall_share(const struct explanation *explanation, wt_stall stall) {
    return explanation->result->stall_cycles[stall] / explanation->warp_cycles;
}

double instruction_share(const struct explanation *explanation, const wt_instruction_cost *cost) {
    return total_cycles(cost->stall_cycles) / explanation->warp_cycles;
}

wt_stall main_stall(const wt_instruction_cost *cost) {
    wt_stall largest = WT_STALL_ISSUING;
    for (wt_stall stall = 0; stall < WT_STALL_KINDS; stall++)
        largest = cost->stall_cycles[stall] > cost->stall_cycles[largest] ? stall : largest;
    return largest;
}

struct figure as_source(const wt_instruction_cost *cost) {
    struct figure source = {""};
    if (cost->source_file)
        snprintf(source.chars, sizeof source.chars, "%.36s:%u", base_name(cost->source_file),
                 cost->source_line);
    return source;
}

static void rank_stalls(struct explanation *explanation) {
    const double *cycles = explanation->result->stall_cycles;
    for (wt_stall stall = 0; stall < WT_STALL_KINDS; stall++) {
        if (cycles[stall] <= 0)
            continue;
        size_t at = explanation->stall_count++;
        for (; at > 0 && cycles[explanation->stalls[at - 1]] < cycles[stall]; at--)
            explanation->stalls[at] = explanation->stalls[at - 1];
        explanation->stalls[at] = stall;
    }
}

static void rank_instructions(struct explanation *explanation) {
    const wt_instruction_cost **ranked = explanation->costliest;
    for (size_t i = 0; i < explanation->result->instruction_count; i++) {
        const wt_instruction_cost *cost = &explanation->result->instructions[i];
        double cycles = total_cycles(cost->stall_cycles);
        if (cycles <= 0)
            continue;
        size_t at = explanation->costliest_count;
        explanation->costliest_count += at < COSTLIEST_COUNT;
        for (; at > 0 && total_cycles(ranked[at - 1]->stall_cycles) < cycles; at--) {
            if (at < COSTLIEST_COUNT)
                ranked[at] = ranked[at - 1];
        }
        if (at < COSTLIEST_COUNT)
            ranked[at] = cost;
    }
}

// To the caller, the prediction is the first half of the work, and the findings are the second.
struct halves {
    const wt_options *caller;
    double start;
};

static bool on_progress(void *context, double fraction) {
    const struct halves *halves = context;
    return !halves->caller->on_progress ||
           halves->caller->on_progress(halves->caller->context, halves->start + fraction / 2);
}

static bool on_span(void *context, const wt_span *span) {
    const struct halves *halves = context;
    return halves->caller->on_span(halves->caller->context, span);
}

wt_result *job_profile(const struct job *job, const wt_options *options,
                       struct explanation *explanation, wt_error *error) {
    wt_options profiled = *options;
    profiled.profile = true;
    wt_result *result = job_predict(job, &profiled, error);
    if (!result)
        return NULL;
    double warp_cycles = total_cycles(result->stall_cycles);
    *explanation = (struct explanation){
        .job = job, .result = result, .warp_cycles = warp_cycles > 0 ? warp_cycles : 1};
    rank_stalls(explanation);
    rank_instructions(explanation);
    return result;
}

wt_result *job_explain(const struct job *job, const wt_options *options,
                       struct explanation *explanation, wt_error *error) {
    struct halves halves = {.caller = options};
    wt_options profiled = *options;
    profiled.on_progress = on_progress;
    profiled.on_span = options->on_span ? on_span : NULL;
    profiled.context = &halves;
    wt_result *result = job_profile(job, &profiled, explanation, error);
    if (!result)
        return NULL;
    explanation->has_findings = true;
    halves.start = 0.5;
    if (find_findings(explanation, run_options_of(&profiled), options->without, error))
        return result;
    wt_result_free(result);
    return NULL;
}
