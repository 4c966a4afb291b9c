// Where a launch's time goes. A finding is a cost that a programmer can remove, and its gain is
// not estimated: the launch is simulated again without that cost.
#ifndef WARPTIME_MODEL_STUDY_EXPLAIN_EXPLANATION_H
#define WARPTIME_MODEL_STUDY_EXPLAIN_EXPLANATION_H

#include "model/study/prediction.h"

enum { MOST_FINDINGS = 12, COSTLIEST_COUNT = 8 };

struct finding {
    const char *cause;
    const char *remedy;
    char evidence[200];
    const wt_instruction_cost *instruction; // the worst offender, or NULL
    unsigned without;                       // its WT_WITHOUT_ bit
    double duration_us;                     // without this cost
    double gain;                            // the share of the duration that goes
};

struct explanation {
    const struct job *job;
    const wt_result *result;
    bool has_findings;                      // they were looked for
    struct finding findings[MOST_FINDINGS]; // all that were simulated, the largest gain first
    size_t finding_count;
    size_t notable_count; // the first of them, whose gain is above the noise

    double warp_cycles;              // in all
    wt_stall stalls[WT_STALL_KINDS]; // those that occur, the largest first
    size_t stall_count;
    const wt_instruction_cost *costliest[COSTLIEST_COUNT];
    size_t costliest_count;
};

// job_predict with a profile, and its explanation, which points into the result.
wt_result *job_explain(const struct job *job, const wt_options *options,
                       struct explanation *explanation, wt_error *error);
// The same with no findings, which takes one simulation.
wt_result *job_profile(const struct job *job, const wt_options *options,
                       struct explanation *explanation, wt_error *error);
// Part of job_explain. Each simulation also leaves out the costs in `without`.
bool find_findings(struct explanation *explanation, struct run_options run, unsigned without,
                   wt_error *error);

// Shares of all warp cycles.
double stall_share(const struct explanation *explanation, wt_stall stall);
double instruction_share(const struct explanation *explanation, const wt_instruction_cost *cost);

wt_stall main_stall(const wt_instruction_cost *cost);
const char *stall_meaning(wt_stall stall);
struct figure as_source(const wt_instruction_cost *cost); // "saxpy.cu:12", or empty

json_t *notable_findings_json(const struct explanation *explanation);
json_t *costliest_json(const struct explanation *explanation);
// prediction_json's object, with the explanation inside.
json_t *explained_prediction_json(const struct explanation *explanation);

#endif
