#include "model/study/sweep/state.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { STATE_VERSION = 1, STATE_MOST_BYTES = 512 * MIB };

double row_us(const json_t *row, const char *key) {
    const double micros = number_member(row, key);
    return micros > 0 ? micros : number_member(row, "duration_us");
}

static bool read_axis(struct sweep_state *state, json_t *entry, struct state_axis *axis) {
    json_t *values = NULL;
    int is_ranked_apart = 0;
    if (json_unpack(entry, "{s:s, s:b, s:o}", "name", &axis->name, "each", &is_ranked_apart,
                    "values", &values) != 0)
        return false;
    axis->values = values;
    axis->count = json_array_size(values);
    axis->stride = state->point_count;
    axis->is_ranked_apart = is_ranked_apart;
    axis->is_integer = true;
    for (size_t i = 0; i < axis->count; i++) {
        const char *value = json_string_value(json_array_get(values, i));
        if (!value)
            return false;
        axis->is_integer &= text_to_i64(text_of(value), &(int64_t){0});
    }
    if (axis->count == 0 || axis->count > SWEEP_MOST_POINTS / state->point_count)
        return false;
    state->point_count *= axis->count;
    if (!is_ranked_apart)
        state->ranking_size = state->point_count;
    return true;
}

static bool read_header(struct sweep_state *state, json_t *header, wt_error *error) {
    if (json_integer_value(json_object_get(header, "version")) > STATE_VERSION)
        return FAIL(error, "written by a newer warptime; this one reads version %d", STATE_VERSION);
    if (state->header)
        return json_equal(state->header, header) ||
               FAIL(error, "this is from another sweep: the options, code, card or data differ");
    state->header = json_incref(header);
    json_t *axes = json_object_get(header, "axes");
    state->title = json_string_value(json_object_get(header, "title"));
    state->axis_count = json_array_size(axes);
    state->point_count = 1;
    bool ok = state->title && state->axis_count <= SWEEP_MOST_AXES;
    for (size_t i = state->axis_count; ok && i-- > 0;)
        ok = read_axis(state, json_array_get(axes, i), &state->axes[i]);
    if (!ok || state->ranking_size == 0)
        return FAIL(error, "the sweep's header is damaged; run this part again");
    state->rows = calloc(state->point_count, sizeof(json_t *));
    return state->rows || OUT_OF_MEMORY(error);
}

static bool is_absent_or_number(const json_t *row, const char *key) {
    const json_t *value = json_object_get(row, key);
    return !value || json_is_null(value) || json_is_number(value);
}

static bool read_row(struct sweep_state *state, json_t *row, wt_error *error) {
    json_int_t point = -1;
    bool has_outcome =
        row_us(row, "duration_us") > 0 || json_is_string(json_object_get(row, "reason"));
    if (!row)
        return FAIL(error, "this line is cut short or damaged; remove it, and run that part again");
    if (json_unpack(row, "{s:I}", "point", &point) != 0 || point < 0 ||
        (size_t)point >= state->point_count || !has_outcome)
        return FAIL(error, "not a point of this sweep; remove the line");
    if (!is_absent_or_number(row, "low_us") || !is_absent_or_number(row, "high_us"))
        return FAIL(error, "low_us and high_us must be numbers; remove the line, and run it again");
    if (!state->rows[point])
        state->rows[point] = json_incref(row);
    return row_us(row, "duration_us") == row_us(state->rows[point], "duration_us") ||
           FAIL(error, "this point was read before with another duration; run every shard with the "
                       "same warptime and NVIDIA tools");
}

bool state_parse(struct sweep_state *state, struct text text, const char *label, wt_error *error) {
    bool has_header = false;
    for (struct lines lines = {.rest = text}; lines_next(&lines);) {
        if (!text_trim(lines.line).length)
            continue;
        json_t *line = json_loadb(lines.line.at, lines.line.length, 0, NULL);
        if (!line && has_header && !lines.rest.length && !text_ends_with(text, "\n"))
            break;
        bool is_header = json_object_get(line, "warptime_sweep") != NULL;
        has_header = has_header || is_header;
        bool ok =
            (has_header || FAIL(error, "not a sweep's state, as --shard and --state write it")) &&
            (is_header ? read_header : read_row)(state, line, error);
        json_decref(line);
        if (!ok) {
            error_locate(error, "%s:%u", label, lines.number);
            return false;
        }
    }
    return true;
}

bool state_load(struct sweep_state *state, const char *path, wt_error *error) {
    struct string text = {0};
    bool ok = text_load(path, STATE_MOST_BYTES, &text, error) &&
              state_parse(state, text_of(string_chars(&text)), path, error);
    string_free(&text);
    return ok;
}

bool state_begin(struct sweep_state *state, const struct sweep_plan *plan, const char *title,
                 wt_error *error) {
    json_t *axes = json_array();
    for (size_t a = 0; a < plan->axis_count; a++) {
        const struct axis *axis = &plan->axes[a];
        json_array_append_new(axes,
                              json_pack("{s:s, s:b, s:o}", "name", axis->name, "each",
                                        axis->is_ranked_apart, "values", json_texts(axis->values)));
    }
    json_t *header = json_pack("{s:o, s:i, s:o, s:o}", "warptime_sweep",
                               json_sprintf("%016" PRIx64, plan->fingerprint.hash), "version",
                               STATE_VERSION, "title", json_text(title), "axes", axes);
    bool ok = header ? read_header(state, header, error) : OUT_OF_MEMORY(error);
    json_decref(header);
    return ok;
}

// Jansson's default of 17 digits brings every duration back exactly.
void state_write_line(FILE *out, const json_t *line) {
    json_dumpf(line, out, JSON_COMPACT);
    fputc('\n', out);
}

void state_write(FILE *out, const struct sweep_state *state) {
    state_write_line(out, state->header);
    for (size_t i = 0; i < state->point_count; i++) {
        if (state->rows[i])
            state_write_line(out, state->rows[i]);
    }
}

void state_free(struct sweep_state *state) {
    for (size_t i = 0; state->rows && i < state->point_count; i++)
        json_decref(state->rows[i]);
    free(state->rows);
    json_decref(state->header);
}

static json_t *total_row(const struct sweep_state *state, size_t setting) {
    const struct state_axis *launches = &state->axes[0];
    double total_us = 0, low_us = 0, high_us = 0;
    bool is_unchecked = false;
    for (size_t point = setting; point < state->point_count; point += launches->stride) {
        const json_t *row = state->rows[point];
        if (row_us(row, "duration_us") <= 0)
            return json_pack("{s:s+}", "reason", state_value(launches, point), " cannot run");
        total_us += row_us(row, "duration_us");
        low_us += row_us(row, "low_us");
        high_us += row_us(row, "high_us");
        is_unchecked |= json_is_false(json_object_get(row, "timings_checked"));
    }
    return json_pack("{s:f, s:f, s:f, s:o*}", "duration_us", total_us, "low_us", low_us, "high_us",
                     high_us, "timings_checked", is_unchecked ? json_false() : NULL);
}

bool state_add_totals(struct sweep_state *state, wt_error *error) {
    struct state_axis *launches = &state->axes[0];
    if (strcmp(launches->name, "launch") != 0 || !launches->is_ranked_apart)
        return true;
    size_t count = state->point_count + launches->stride;
    json_t **rows = realloc(state->rows, count * sizeof(json_t *));
    if (!rows)
        return OUT_OF_MEMORY(error);
    state->rows = rows;
    for (size_t setting = 0; setting < launches->stride; setting++)
        rows[state->point_count + setting] = total_row(state, setting);
    state->total_count = launches->stride;
    state->point_count = count;
    launches->count++;
    launches->is_integer = false;
    return (json_array_append_new(launches->values, json_string("(all)")) == 0 &&
            state_missing_count(state) == 0) ||
           OUT_OF_MEMORY(error);
}

size_t state_missing_count(const struct sweep_state *state) {
    size_t missing = 0;
    for (size_t i = 0; i < state->point_count; i++)
        missing += !state->rows[i];
    return missing;
}

size_t state_value_index(const struct state_axis *axis, size_t point) {
    return point / axis->stride % axis->count;
}

const char *state_value(const struct state_axis *axis, size_t point) {
    return json_string_value(json_array_get(axis->values, state_value_index(axis, point)));
}
