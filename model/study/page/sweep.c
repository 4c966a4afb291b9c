// A sweep as a page. Each ranking is drawn over its two longest axes, as curves and a heat map;
// where there are more axes, a cell shows the best over the others.
#include "model/study/page/sweep.h"
#include "model/study/figure.h"
#include "model/study/json.h"
#include "model/study/page/chart.h"
#include "model/study/page/html.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_CURVES = 8, MOST_BARS = 40, MOST_TABLE_ROWS = 500 };

struct view {
    const struct ranking *ranking;
    const struct state_axis *across;
    const struct state_axis *down; // NULL with one axis
    size_t down_count;
    bool has_more_axes;
    const struct place **cells; // [down][across]; NULL where nothing can run
    struct arena arena;
};

static const char *value_at(const struct state_axis *axis, size_t index) {
    return state_value(axis, index * axis->stride);
}

static double number_at(const struct state_axis *axis, size_t index) {
    double value = NAN;
    return text_to_double(text_of(value_at(axis, index)), &value) ? value : NAN;
}

static bool is_rising(const struct state_axis *axis) {
    for (size_t i = 1; i < axis->count; i++) {
        if (!(number_at(axis, i) > number_at(axis, i - 1)))
            return false;
    }
    return axis->count > 1;
}

static double occupancy_percent(const struct place *place) {
    const json_t *occupancy = json_object_get(place->row, "occupancy");
    return occupancy ? 100 * number_member(occupancy, "theoretical") : NAN;
}

// A sum over launches has none.
static struct figure as_occupancy(const struct place *place) {
    struct figure figure = {""};
    if (isfinite(occupancy_percent(place)))
        snprintf(figure.chars, sizeof figure.chars, "%.0f%%", occupancy_percent(place));
    return figure;
}

static bool view_make(struct view *view) {
    const struct sweep_state *state = view->ranking->state;
    for (size_t i = 0; i < state->axis_count; i++) {
        const struct state_axis *axis = &state->axes[i];
        if (axis->is_ranked_apart)
            continue;
        if (!view->across || axis->count > view->across->count) {
            const struct state_axis *shorter = view->across;
            view->across = axis;
            axis = shorter;
        }
        if (axis && axis->count > view->down_count) {
            view->down = axis;
            view->down_count = axis->count;
        }
    }
    if (!view->across)
        return false;
    if (view->down && !is_rising(view->across) && is_rising(view->down)) {
        const struct state_axis *numeric = view->down;
        view->down = view->across;
        view->down_count = view->down->count;
        view->across = numeric;
    }
    size_t cell_count = view->across->count * view->down_count;
    view->has_more_axes = cell_count < state->ranking_size;
    view->cells = arena_alloc(&view->arena, cell_count, sizeof(struct place *));
    for (size_t i = view->ranking->launchable_count; view->cells && i-- > 0;) {
        const struct place *place = &view->ranking->places[i];
        size_t row = view->down ? state_value_index(view->down, place->point) : 0;
        view->cells[row * view->across->count + state_value_index(view->across, place->point)] =
            place;
    }
    return view->cells != NULL;
}

static const char *describe(struct view *view, const struct place *place) {
    const char *text = arena_printf(&view->arena, "%s: %s",
                                    point_label(view->ranking->state, place->point, false).chars,
                                    as_duration(place->duration_us).chars);
    return text ? text : "";
}

static struct chart_axis across_axis(const struct state_axis *axis) {
    const double binary_multiple = 8;
    struct chart_axis drawn = {.title = axis->name, .is_binary = true};
    for (size_t i = 0; i < axis->count; i++)
        drawn.is_binary = drawn.is_binary && fmod(number_at(axis, i), binary_multiple) == 0;
    // Steps that keep widening were meant as factors.
    double first = number_at(axis, 0);
    double last_step = number_at(axis, axis->count - 1) - number_at(axis, axis->count - 2);
    drawn.is_log = first > 0 && last_step >= 4 * (number_at(axis, 1) - first);
    return drawn;
}

static void write_curves(FILE *out, struct view *view, bool is_occupancy) {
    const double widest_linear = 20;
    const struct ranking *ranking = view->ranking;
    size_t width = view->across->count;
    struct chart_series series[MOST_CURVES];
    struct chart_point *points =
        arena_alloc(&view->arena, width * view->down_count, sizeof *points);
    if (!points)
        return;
    for (size_t i = 0; i < width * view->down_count; i++) {
        const struct place *place = view->cells[i];
        points[i] = (struct chart_point){number_at(view->across, i % width), NAN, NULL};
        if (place) {
            points[i].y = is_occupancy ? occupancy_percent(place) : place->duration_us;
            points[i].label = describe(view, place);
        }
    }
    for (size_t i = 0; i < view->down_count; i++) {
        const char *name = view->down ? arena_printf(&view->arena, "%s=%s", view->down->name,
                                                     value_at(view->down, i))
                                      : NULL;
        series[i] = (struct chart_series){name, CHART_CURVE, points + i * width, width};
    }
    bool is_wide = ranking->places[ranking->launchable_count - 1].relative > widest_linear;
    const struct chart_axis y = {.title = is_occupancy ? "occupancy, %" : "duration, µs",
                                 .is_log = is_wide && !is_occupancy};
    chart_write(out, &(struct chart){across_axis(view->across), y, series, view->down_count});
}

static void write_heat_cell(FILE *out, struct view *view, const struct place *place) {
    const struct ranking *ranking = view->ranking;
    if (!place) {
        fputs("<td class=none title='cannot run'>&ndash;", out);
        return;
    }
    // From blue at the best to orange at the worst, or at twice the best if that is more.
    double worst = fmax(ranking->places[ranking->launchable_count - 1].relative, 2);
    double heat = sqrt(log(place->relative) / log(worst));
    html_printf(out, "<td style='background:rgb(%.0f,%.0f,%.0f);font-weight:%u' title='%s'>%.2f",
                150 + 105 * fmin(2 * heat, 1), 235 - 150 * fabs(heat - 0.4), 250 - 170 * heat,
                place->is_tied ? 700U : 400U, describe(view, place), place->relative);
}

static void write_heat_map(FILE *out, struct view *view) {
    html_printf(out,
                "<figure><figcaption>duration relative to the best, which ties with those in bold; "
                "%s across, %s down</figcaption>\n<div class=scroll><table class=heat><tr><th>",
                view->across->name, view->down->name);
    for (size_t x = 0; x < view->across->count; x++)
        html_printf(out, "<th>%s", value_at(view->across, x));
    for (size_t y = 0; y < view->down_count; y++) {
        html_printf(out, "\n<tr><th>%s", value_at(view->down, y));
        for (size_t x = 0; x < view->across->count; x++)
            write_heat_cell(out, view, view->cells[y * view->across->count + x]);
    }
    fputs("\n</table></div></figure>\n", out);
}

static void write_bars(FILE *out, const struct view *view) {
    const struct ranking *ranking = view->ranking;
    size_t count = ranking->launchable_count < MOST_BARS ? ranking->launchable_count : MOST_BARS;
    fputs("<figure>\n", out);
    for (size_t i = 0; i < count; i++) {
        const struct place *place = &ranking->places[i];
        page_bar(out, state_value(view->across, place->point),
                 place->relative / ranking->places[count - 1].relative,
                 as_duration(place->duration_us).chars);
    }
    fputs("</figure>\n", out);
}

static void write_charts(FILE *out, const struct ranking *ranking) {
    struct view view = {.ranking = ranking, .down_count = 1};
    if (view_make(&view)) {
        if (view.has_more_axes)
            fputs("<p class=lead>Each point is the best over the axes not drawn.</p>\n", out);
        if (is_rising(view.across) && view.down_count <= MOST_CURVES) {
            fputs("<div class=pair>\n", out);
            write_curves(out, &view, false);
            if (isfinite(occupancy_percent(ranking->places)))
                write_curves(out, &view, true);
            fputs("</div>\n", out);
        } else if (!view.down) {
            write_bars(out, &view);
        }
        if (view.down)
            write_heat_map(out, &view);
    }
    arena_free(&view.arena);
}

static void write_table(FILE *out, const struct ranking *ranking) {
    static const char *const headings[] = {">rank",      "setting", ">duration", ">vs best",
                                           ">occupancy", "limiter", "bound",     "note"};
    page_table_begin(out, headings, COUNT_OF(headings));
    for (size_t i = 0; i < ranking->launchable_count && i < MOST_TABLE_ROWS; i++) {
        const struct place *place = &ranking->places[i];
        html_printf(out,
                    "<tr class='%s'><td class=n>%zu<td>%s<td class=n>%s<td class=n>%.2f"
                    "<td class=n>%s<td>%s<td>%s<td>%s\n",
                    place->is_tied ? "mark" : "", i + 1,
                    point_label(ranking->state, place->point, false).chars,
                    as_duration(place->duration_us).chars, place->relative,
                    as_occupancy(place).chars, place_limiters(place).chars,
                    text_member(place->row, "bound"), place_note(ranking, i).chars);
    }
    page_table_end(out);
    if (ranking->launchable_count > MOST_TABLE_ROWS)
        html_printf(out, "<p class=lead>%zu slower settings are left to --format csv.</p>\n",
                    ranking->launchable_count - MOST_TABLE_ROWS);
}

static void write_refusals(FILE *out, const struct ranking *ranking) {
    static const char *const headings[] = {"cannot run", "reason"};
    page_table_begin(out, headings, COUNT_OF(headings));
    for (size_t i = ranking->launchable_count; i < ranking->state->ranking_size; i++)
        html_printf(out, "<tr><td>%s<td class=prose>%s\n",
                    point_label(ranking->state, ranking->places[i].point, false).chars,
                    text_member(ranking->places[i].row, "reason"));
    page_table_end(out);
}

static void write_headline(FILE *out, const struct ranking *ranking) {
    const struct place *best = ranking->places;
    struct tile tiles[] = {
        tile_of("fastest", "%s", point_label(ranking->state, best->point, false).chars),
        tile_of("its duration", "%s", as_duration(best->duration_us).chars),
        tile_of("tied with it", "%zu of %zu", ranking->tied_count - 1,
                ranking->launchable_count - 1),
        tile_of("slowest", "%.2f× as long", best[ranking->launchable_count - 1].relative),
    };
    page_tiles(out, tiles, COUNT_OF(tiles));
}

bool write_sweep_page(FILE *out, const struct sweep_state *state, double tie_percent,
                      wt_error *error) {
    struct ranking ranking;
    if (!ranking_begin(&ranking, state, tie_percent, error))
        return false;
    struct label subtitle;
    snprintf(subtitle.chars, sizeof subtitle.chars,
             "Predicted durations of %zu settings. Those within %g%% of the best, allowing for "
             "sampling error, count as ties.",
             state->point_count - state->total_count, tie_percent);
    page_begin(out, state->title, subtitle.chars);
    json_t *warnings = sweep_warnings(state);
    for (void *at = json_object_iter(warnings); at; at = json_object_iter_next(warnings, at))
        page_warning(out, json_object_iter_key(at));
    json_decref(warnings);
    while (ranking_next(&ranking)) {
        struct label heading = point_label(state, ranking.first_point, true);
        section_begin(out, heading.chars[0] ? heading.chars : "Ranking", NULL);
        if (ranking.launchable_count) {
            write_headline(out, &ranking);
            write_charts(out, &ranking);
            write_table(out, &ranking);
        }
        if (ranking.launchable_count < state->ranking_size)
            write_refusals(out, &ranking);
        section_end(out);
    }
    page_end(out);
    ranking_end(&ranking);
    return true;
}
