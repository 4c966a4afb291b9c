// What spreadsheets and data frames do to a log's headings.
#ifndef WARPTIME_VALIDATION_LOG_SPELLING_H
#define WARPTIME_VALIDATION_LOG_SPELLING_H

#include "isa/base/text.h"

// Case, blanks and punctuation do not count: "GrdX", "Grd X" and "grd_x" are one heading.
bool is_spelling_of(struct text heading, const char *known);

// Takes the last run of letters and digits off the end: "ns" from "Duration [ns]".
struct text take_last_word(struct text *heading);

#endif
