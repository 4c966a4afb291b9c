#include "tools/report/run/profile.h"

#include "isa/base/arithmetic.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_LABEL = 70, KEPT_PREDICTIONS = 1021 };

static const double LEAST_EXPLAINED_SHARE = 0.1; // of the kernels' time

// A parsed prediction takes 14 KiB, so all but those in recent use are left in the log.
struct logged_predictions {
    FILE *log;
    struct kept_line {
        off_t at;
        json_t *line;
    } kept[KEPT_PREDICTIONS];
};

static struct kept_line *keep_line(struct logged_predictions *predictions, off_t at, json_t *line) {
    struct kept_line *kept = &predictions->kept[at % KEPT_PREDICTIONS];
    json_decref(kept->line);
    *kept = (struct kept_line){at, line};
    return kept;
}

static json_t *prediction_at(struct logged_predictions *predictions, off_t at) {
    const struct kept_line *kept = &predictions->kept[at % KEPT_PREDICTIONS];
    if ((!kept->line || kept->at != at) && fseeko(predictions->log, at, SEEK_SET) == 0)
        kept =
            keep_line(predictions, at, json_loadf(predictions->log, JSON_DISABLE_EOF_CHECK, NULL));
    return kept->at == at ? json_object_get(kept->line, "prediction") : NULL;
}

json_t *prediction_of(const struct profile *profile, const struct operation *operation) {
    return operation->activity->kind == OPERATION_KERNEL
               ? prediction_at(profile->predictions, operation->prediction_at)
               : NULL;
}

struct reader {
    struct profile *profile;
    off_t line_at;
    json_t *timings;    // by name: where its line is
    json_t *activities; // by name: its place in the profile's
    json_t *origins;    // by process: where its time 0 lies
    json_t *kernels;    // their plain names, as keys
    json_t *warned;     // by warning: the kernels that it is about, as keys
    json_t *lagging;    // the processes that have operations yet to log, as keys
    double last_us;
};

static struct activity *find_activity(struct reader *reader, enum operation_kind kind,
                                      const char *name) {
    struct profile *profile = reader->profile;
    const json_t *place = json_object_get(reader->activities, name);
    if (place)
        return profile->activities.items[json_integer_value(place)];
    json_object_set_new(reader->activities, name, json_count((double)profile->activities.count));
    const struct activity fresh = {
        .kind = kind, .name = arena_text(&profile->arena, text_of(name)), .least_us = INFINITY};
    struct activity *activity = arena_copy(&profile->arena, &fresh, sizeof fresh);
    return fresh.name && activity && ARRAY_PUSH(&profile->activities, activity) ? activity : NULL;
}

// Each process has a device of its own. They are shown one after another.
static double origin_of(struct reader *reader, const char *process) {
    if (!json_object_get(reader->origins, process))
        json_object_set_new(reader->origins, process, json_real(reader->last_us));
    return number_member(reader->origins, process);
}

static void hold(json_t **held, json_t *prediction) {
    json_incref(prediction);
    json_decref(*held);
    *held = prediction;
}

static void count_operation(struct reader *reader, struct activity *activity,
                            const struct operation *operation, json_t *prediction) {
    struct profile *profile = reader->profile;
    if (operation->duration_us >= activity->most_us)
        hold(&activity->longest, prediction);
    if (!operation->is_repeat && json_object_get(prediction, "explanation"))
        hold(&activity->explained, prediction);
    activity->calls++;
    activity->bytes += operation->bytes;
    activity->total_us += operation->duration_us;
    activity->least_us = smaller(activity->least_us, operation->duration_us);
    activity->most_us = larger(activity->most_us, operation->duration_us);
    *(activity->kind == OPERATION_KERNEL ? &profile->kernel_us : &profile->transfer_us) +=
        operation->duration_us;
    profile->start_us = smaller(profile->start_us, operation->start_us);
    reader->last_us = larger(reader->last_us, operation->start_us + operation->duration_us);
    profile->elapsed_us = reader->last_us - profile->start_us;
}

static bool read_operation(struct reader *reader, const json_t *line, enum operation_kind kind) {
    const json_t *place = json_object_get(reader->timings, text_member(line, "timing"));
    const off_t at = json_integer_value(place);
    json_t *prediction = place ? prediction_at(reader->profile->predictions, at) : NULL;
    if (kind == OPERATION_KERNEL && !prediction)
        return true;
    struct activity *activity = find_activity(
        reader, kind, prediction ? text_member(prediction, "symbol") : text_member(line, "name"));
    const struct operation operation = {
        .activity = activity,
        .stream = (uint32_t)number_member(line, "stream"),
        .bytes = (uint64_t)number_member(line, "bytes"),
        .start_us =
            origin_of(reader, text_member(line, "process")) + number_member(line, "start_us"),
        .duration_us = number_member(line, "duration_us"),
        .prediction_at = at,
        .is_repeat = json_is_true(json_object_get(line, "repeat")),
    };
    if (activity)
        count_operation(reader, activity, &operation, prediction);
    return activity && ARRAY_PUSH(&reader->profile->operations, operation);
}

static void read_prediction(struct reader *reader, json_t *line) {
    const json_t *prediction = json_object_get(line, "prediction");
    keep_line(reader->profile->predictions, reader->line_at, json_incref(line));
    json_object_set_new(reader->timings, text_member(line, "timing"),
                        json_integer(reader->line_at));
    json_object_set_new(reader->kernels, text_member(prediction, "kernel"), json_true());
    const json_t *warnings = json_object_get(prediction, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        const char *text = json_string_value(json_array_get(warnings, i));
        if (!json_object_get(reader->warned, text))
            json_object_set_new(reader->warned, text, json_object());
        json_object_set_new(json_object_get(reader->warned, text),
                            text_member(prediction, "kernel"), json_true());
    }
}

static bool read_line(struct reader *reader, json_t *line) {
    if (json_object_get(line, "warning"))
        warn(&reader->profile->warnings, "%s", text_member(line, "warning"));
    if (json_is_true(json_object_get(line, "lagging")))
        json_object_set_new(reader->lagging, text_member(line, "process"), json_true());
    if (json_is_false(json_object_get(line, "lagging")))
        json_object_del(reader->lagging, text_member(line, "process"));
    if (json_object_get(line, "prediction"))
        read_prediction(reader, line);
    for (enum operation_kind kind = 0; kind < OPERATION_KINDS; kind++)
        if (strcmp(text_member(line, "kind"), operation_kind_names[kind]) == 0)
            return read_operation(reader, line, kind);
    return true;
}

static void add_kernels_warnings(const struct reader *reader) {
    for (void *at = json_object_iter(reader->warned); at;
         at = json_object_iter_next(reader->warned, at)) {
        json_t *kernels = json_object_iter_value(at);
        const size_t others = json_object_size(kernels) - 1;
        const char *first = json_object_iter_key(json_object_iter(kernels));
        if (others && others + 1 == json_object_size(reader->kernels))
            warn(&reader->profile->warnings, "%s", json_object_iter_key(at));
        else if (others)
            warn(&reader->profile->warnings, "%s and %zu other kernel%s: %s", first, others,
                 plural(others), json_object_iter_key(at));
        else
            warn(&reader->profile->warnings, "%s: %s", first, json_object_iter_key(at));
    }
}

static int by_total_time(const void *left, const void *right) {
    const struct activity *a = *(const struct activity *const *)left;
    const struct activity *b = *(const struct activity *const *)right;
    return a->total_us != b->total_us ? (a->total_us < b->total_us) - (a->total_us > b->total_us)
                                      : strcmp(a->name, b->name);
}

bool profile_read(struct profile *profile, const char *log_path, wt_error *error) {
    profile->predictions = arena_alloc(&profile->arena, 1, sizeof *profile->predictions);
    if (!profile->predictions)
        return OUT_OF_MEMORY(error);
    profile->predictions->log = fopen(log_path, "re");
    FILE *log = profile->predictions->log ? fopen(log_path, "re") : NULL;
    if (!log)
        return FAIL(error, "cannot read %s: %s", log_path, strerror(errno));
    struct reader reader = {.profile = profile,
                            .timings = json_object(),
                            .activities = json_object(),
                            .origins = json_object(),
                            .kernels = json_object(),
                            .warned = json_object(),
                            .lagging = json_object()};
    profile->start_us = INFINITY;
    char *text = NULL;
    size_t capacity = 0;
    bool ok = true;
    for (ssize_t length; ok && (length = getline(&text, &capacity, log)) > 0;
         reader.line_at += length) {
        json_t *line = json_loads(text, 0, NULL);
        ok = read_line(&reader, line) || OUT_OF_MEMORY(error);
        json_decref(line);
    }
    if (json_object_size(reader.lagging) > 0)
        warn(&profile->warnings,
             "the program ended while launches that it had not waited for were being timed, so the "
             "report lacks its last operations; --threads 1 times each launch at once");
    add_kernels_warnings(&reader);
    if (profile->activities.count)
        qsort((void *)profile->activities.items, profile->activities.count,
              sizeof(struct activity *), by_total_time);
    free(text);
    fclose(log);
    json_decref(reader.timings);
    json_decref(reader.activities);
    json_decref(reader.origins);
    json_decref(reader.kernels);
    json_decref(reader.warned);
    json_decref(reader.lagging);
    return ok;
}

void profile_free(struct profile *profile) {
    wt_gpu_free(profile->gpu);
    free(profile->operations.items);
    for (size_t i = 0; i < profile->activities.count; i++) {
        json_decref(profile->activities.items[i]->longest);
        json_decref(profile->activities.items[i]->explained);
    }
    free((void *)profile->activities.items);
    warnings_free(&profile->warnings);
    for (size_t i = 0; profile->predictions && i < KEPT_PREDICTIONS; i++)
        json_decref(profile->predictions->kept[i].line);
    if (profile->predictions && profile->predictions->log)
        fclose(profile->predictions->log);
    arena_free(&profile->arena);
}

struct shown_name activity_label(const struct activity *activity) {
    struct shown_name label = shown_name(activity->name);
    if (activity->kind != OPERATION_KERNEL)
        snprintf(label.chars, sizeof label.chars, "[%s%s]",
                 activity->kind == OPERATION_COPY ? "copy " : "", activity->name);
    else if (strlen(label.chars) > LONGEST_LABEL)
        snprintf(label.chars, sizeof label.chars, "%.*s%s", LONGEST_LABEL,
                 text_member(activity->longest, "kernel"),
                 strchr(label.chars, '<') ? "<...>" : "(...)");
    return label;
}

double activity_share(const struct profile *profile, const struct activity *activity) {
    return activity->total_us / (profile->kernel_us + profile->transfer_us);
}

bool is_worth_explaining(const struct profile *profile, const struct activity *activity) {
    const struct activity *const *first = (const struct activity *const *)profile->activities.items;
    while (activity->explained && (*first)->kind != OPERATION_KERNEL)
        first++;
    return activity->explained &&
           (activity == *first || activity->total_us >= LEAST_EXPLAINED_SHARE * profile->kernel_us);
}

struct shape shape_member(const json_t *object, const char *key) {
    struct shape shape;
    for (size_t axis = 0; axis < 3; axis++)
        shape.sides[axis] =
            (uint32_t)json_integer_value(json_array_get(json_object_get(object, key), axis));
    return shape;
}
