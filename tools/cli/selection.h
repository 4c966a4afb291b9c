// The options that validate and calibrate share.
#ifndef WARPTIME_TOOLS_CLI_SELECTION_H
#define WARPTIME_TOOLS_CLI_SELECTION_H

#include "tools/cli/launch_options.h"
#include "validation/compare/comparison.h"

extern const struct option_rule selection_rules[];

// The option groups that fill the struct selection at `offset`.
#define SELECTION_GROUPS(offset)                                                  \
    {"measurements", selection_rules, offset},                                    \
        {"card", card_rules, (offset) + offsetof(struct selection, typed)},       \
        {"code", code_rules, (offset) + offsetof(struct selection, typed)},       \
        {"launch", launch_rules, (offset) + offsetof(struct selection, typed)}, { \
        "simulation", run_rules, (offset) + offsetof(struct selection, run)       \
    }

#endif
