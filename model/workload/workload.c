// A workload is a tree of groups. Each group overrides what it inherits, and each leaf is a launch.
#include "model/workload/workload.h"

#include "model/config/document.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MOST_LAUNCHES = 100000, MOST_LIST_ITEMS = 1024, DEEPEST_FOLDER = 8 };

struct reader {
    struct workload *workload;
    struct arena *arena;
    const struct document *document;
    const char *folder;
    wt_error *error;
};

static bool keep(const struct reader *reader, const char **to, const char *words) {
    *to = words;
    return words || OUT_OF_MEMORY(reader->error);
}

// A list of numbers is a shape, and reads as the command line writes it: "16,16".
static bool read_word(const struct reader *reader, const config_setting_t *setting, const char *key,
                      const char **word) {
    const char *quoted = config_setting_get_string(setting);
    if (quoted)
        return keep(reader, word, arena_text(reader->arena, text_of(quoted)));
    const bool is_list = config_setting_is_list(setting);
    const unsigned count = is_list ? (unsigned)config_setting_length(setting) : 1;
    *word = "";
    for (unsigned i = 0; i < count; i++) {
        double number = 0;
        if (count > 3 ||
            !document_number(is_list ? config_setting_get_elem(setting, i) : setting, &number))
            return FAIL(reader->error, "%s takes \"text\", a number, or up to three [numbers]",
                        key);
        if (!keep(reader, word,
                  arena_printf(reader->arena, "%s%s%.15g", *word, i ? "," : "", number)))
            return false;
    }
    return true;
}

// Copies a list item, making the paths of its data files relative to the workload.
static bool keep_anchored(const struct reader *reader, const char **spec) {
    struct string anchored = {0};
    struct text rest = text_of(*spec);
    const char *copied = *spec;
    for (struct text path; (path = take_data_file(&rest)).length > 0; copied = path.at) {
        string_add_bytes(&anchored, copied, (size_t)(path.at - copied));
        if (path.at[0] != '/')
            string_printf(&anchored, "%s/", reader->folder);
    }
    string_add(&anchored, copied);
    const bool ok = keep(reader, spec,
                         anchored.is_out_of_memory
                             ? NULL
                             : arena_text(reader->arena, text_of(string_chars(&anchored))));
    string_free(&anchored);
    return ok;
}

static bool read_list(const struct reader *reader, const config_setting_t *setting, const char *key,
                      struct string_list *list) {
    const bool is_list = config_setting_is_list(setting);
    const unsigned count = is_list ? (unsigned)config_setting_length(setting) : 1;
    if (count > MOST_LIST_ITEMS)
        return FAIL(reader->error, "%s has more than the limit of %d items", key, MOST_LIST_ITEMS);
    const char **items = arena_alloc(reader->arena, count, sizeof *items);
    if (!items)
        return OUT_OF_MEMORY(reader->error);
    for (unsigned i = 0; i < count; i++) {
        const char *quoted =
            config_setting_get_string(is_list ? config_setting_get_elem(setting, i) : setting);
        if (!quoted)
            return FAIL(reader->error, "%s takes a list of texts, such as [\"a\", \"b\"]", key);
        items[i] = quoted;
        if (!keep_anchored(reader, &items[i]))
            return false;
    }
    *list = (struct string_list){items, count};
    return true;
}

static bool read_key(const struct reader *reader, const config_setting_t *setting,
                     struct launch_text *launch) {
    const char *name = config_setting_name(setting);
    if (strcmp(name, "include") == 0)
        return FAIL(reader->error, "a workload has no include; give a card's config with --gpu");
    const struct launch_key *key = NULL;
    for (size_t i = 0; (key = launch_key_at(i)) != NULL; i++) {
        void *member = (char *)launch + key->offset;
        if (strcmp(name, key->name) == 0)
            return key->kind == KEY_WORD ? read_word(reader, setting, name, member)
                                         : read_list(reader, setting, name, member);
    }
    struct suggestion nearest = {.typed = name};
    suggestion_offer(&nearest, "launches");
    for (size_t i = 0; (key = launch_key_at(i)) != NULL; i++)
        suggestion_offer(&nearest, key->name);
    return FAIL_UNKNOWN(reader->error, "workload key", &nearest,
                        "docs/reference/formats.md lists the keys");
}

static bool read_own_keys(const struct reader *reader, const config_setting_t *group,
                          struct launch_text *own) {
    for (unsigned i = 0; i < (unsigned)config_setting_length(group); i++) {
        const config_setting_t *setting = config_setting_get_elem(group, i);
        const char *name = config_setting_name(setting);
        if (strcmp(name, "launches") == 0 ||
            (strcmp(name, "version") == 0 && config_setting_is_root(group)))
            continue;
        wt_launch checked;
        if (!read_key(reader, setting, own) || !launch_parse(own, &checked, reader->error))
            return document_locate(reader->document, setting, reader->error);
    }
    if (own->gpu && own->gpu[0] != '/' && is_config_path(own->gpu))
        return keep(reader, &own->gpu,
                    arena_printf(reader->arena, "%s/%s", reader->folder, own->gpu));
    return true;
}

static bool add_launch(const struct reader *reader, struct launch_text launch, bool is_whole_file) {
    if (!launch.name && is_whole_file &&
        !keep(reader, &launch.name, arena_text(reader->arena, stem_of(reader->document->label))))
        return false;
    if (!launch.name)
        return FAIL(reader->error, "this launch has no name; add name = \"...\";");
    if (!launch.code)
        return FAIL(reader->error, "launch %s has no code; add code = \"FILE\";", launch.name);
    if (reader->workload->launches.count == MOST_LAUNCHES)
        return FAIL(reader->error, "more than the limit of %d launches", MOST_LAUNCHES);
    return ARRAY_PUSH(&reader->workload->launches, launch) || OUT_OF_MEMORY(reader->error);
}

static bool is_within_limits(const struct launch_text *launch, wt_error *error) {
    const size_t items = launch->symbols.count + launch->settings.count + launch->defines.count +
                         launch->flags.count;
    return items <= MOST_LIST_ITEMS ||
           FAIL(error, "more than the limit of %d symbols, settings, defines and flags",
                MOST_LIST_ITEMS);
}

static bool read_group(const struct reader *reader, const config_setting_t *group,
                       struct launch_text launch) {
    struct launch_text own = {0};
    if (!read_own_keys(reader, group, &own))
        return false;
    launch.name = NULL;
    if (own.arguments.items) // an empty list clears the inherited one
        launch.arguments = own.arguments;
    if (!launch_override(&launch, &own, reader->arena))
        return OUT_OF_MEMORY(reader->error);
    if (!is_within_limits(&launch, reader->error))
        return document_locate(reader->document, group, reader->error);

    const config_setting_t *launches = config_setting_get_member(group, "launches");
    if (!launches)
        return add_launch(reader, launch, config_setting_is_root(group)) ||
               document_locate(reader->document, group, reader->error);
    const unsigned count =
        config_setting_is_list(launches) ? (unsigned)config_setting_length(launches) : 0;
    unsigned done = 0;
    for (; done < count && config_setting_is_group(config_setting_get_elem(launches, done)); done++)
        if (!read_group(reader, config_setting_get_elem(launches, done), launch))
            return false;
    if (count > 0 && done == count)
        return true;
    error_set(reader->error, WT_BAD_INPUT, "launches takes one or more groups: ({ ... }, { ... })");
    return document_locate(reader->document, launches, reader->error);
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool check_names_differ(const struct workload *workload, const char *path, wt_error *error) {
    const size_t count = workload->launches.count;
    const char **names = calloc(count + 1, sizeof *names);
    if (!names)
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < count; i++)
        names[i] = workload->launches.items[i].name;
    qsort(names, count, sizeof *names, compare_names);
    bool ok = true;
    for (size_t i = 1; ok && i < count; i++)
        if (strcmp(names[i - 1], names[i]) == 0)
            ok = FAIL(error, "%s: two launches are named %s; rename one", path, names[i]);
    free(names);
    return ok;
}

bool workload_parse(struct workload *workload, const void *bytes, size_t size, const char *path,
                    wt_error *error) {
    struct document document;
    struct reader reader = {workload, &workload->arena, &document, NULL, error};
    if (!keep(&reader, &reader.folder, arena_text(reader.arena, folder_of(path))) ||
        !document_parse_up_to(&document, WORKLOAD_VERSION, (struct text){bytes, size}, path, error))
        return false;
    const bool ok = read_group(&reader, config_root_setting(&document.tree),
                               (struct launch_text){.folder = reader.folder});
    document_free(&document);
    return ok && check_names_differ(workload, path, error);
}

static bool load_file(struct workload *workload, const char *path, wt_error *error) {
    struct string bytes = {0};
    const bool ok = bytes_load(path, DOCUMENT_LIMIT_BYTES, &bytes, error) &&
                    workload_parse(workload, bytes.bytes, bytes.length, path, error);
    string_free(&bytes);
    return ok;
}

static bool is_folder(const char *path) {
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISDIR(facts.st_mode);
}

static int compare_entries(const struct dirent **a, const struct dirent **b) {
    return strcmp((*a)->d_name, (*b)->d_name);
}

static bool load_folder(struct workload *workload, const char *path, unsigned depth,
                        wt_error *error) {
    if (depth > DEEPEST_FOLDER)
        return FAIL(error, "%s: folders nest more than the limit of %d deep", path, DEEPEST_FOLDER);
    struct dirent **entries = NULL;
    const int count = scandir(path, &entries, NULL, compare_entries);
    if (count < 0)
        return FAIL(error, "%s: cannot list: %s", path, strerror(errno));
    bool ok = true;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (ok && name[0] != '.') {
            const char *inner = arena_printf(&workload->arena, "%s/%s", path, name);
            if (!inner)
                ok = OUT_OF_MEMORY(error);
            else if (is_folder(inner))
                ok = load_folder(workload, inner, depth + 1, error);
            else if (text_ends_with(text_of(name), ".cfg"))
                ok = load_file(workload, inner, error);
        }
        free(entries[i]);
    }
    free(entries);
    return ok;
}

bool workload_load(struct workload *workload, const char *path, wt_error *error) {
    if (!is_folder(path))
        return load_file(workload, path, error);
    const size_t before = workload->launches.count;
    return load_folder(workload, path, 0, error) &&
           (workload->launches.count > before ||
            FAIL(error, "%s: this folder holds no workload (.cfg) file", path));
}

void workload_free(struct workload *workload) {
    free(workload->launches.items);
    arena_free(&workload->arena);
    *workload = (struct workload){0};
}

const struct launch_text *workload_find(const struct workload *workload, const char *name,
                                        wt_error *error) {
    struct suggestion nearest = {.typed = name};
    for (size_t i = 0; i < workload->launches.count; i++)
        if (strcmp(workload->launches.items[i].name, name) == 0)
            return &workload->launches.items[i];
    for (size_t i = 0; i < workload->launches.count; i++)
        suggestion_offer(&nearest, workload->launches.items[i].name);
    error_unknown(error, "launch", &nearest, "`warptime workloads` lists them");
    return NULL;
}

// Leaves the path in `candidate` if that file exists, gzipped or not.
static bool try_code(struct string *candidate, const struct launch_text *launch,
                     const char *subfolder, const char *extension) {
    static const char *const packings[] = {".gz", ""};
    for (size_t i = 0; i < COUNT_OF(packings); i++) {
        struct stat facts;
        string_clear(candidate);
        string_printf(candidate, "%s/%s%s%s%s", launch->folder, subfolder, launch->code, extension,
                      packings[i]);
        if (stat(string_chars(candidate), &facts) == 0)
            return true;
    }
    return false;
}

static bool find_code(struct string *path, const struct launch_text *launch, unsigned sm_version) {
    if (!launch->folder || launch->code[0] == '/') {
        string_add(path, launch->code);
        return true;
    }
    if (strpbrk(launch->code, "./")) {
        string_printf(path, "%s/%s", launch->folder, launch->code);
        return true;
    }
    // A card runs listings of its own major version, up to its own minor one.
    for (unsigned age = 0; sm_version != SOURCE_CODE && age <= sm_version % 10; age++) {
        char subfolder[32];
        snprintf(subfolder, sizeof subfolder, "sm_%u/", sm_version - age);
        if (try_code(path, launch, subfolder, ".sass") ||
            try_code(path, launch, subfolder, ".cubin"))
            return true;
    }
    return (sm_version != SOURCE_CODE && try_code(path, launch, "ptx/", ".ptx")) ||
           try_code(path, launch, "kernels/", ".cu") || try_code(path, launch, "kernels/", ".ptx");
}

char *workload_code_path(const struct launch_text *launch, unsigned sm_version, wt_error *error) {
    struct string path = {0};
    const bool is_found = find_code(&path, launch, sm_version);
    if (is_found && !path.is_out_of_memory)
        return path.bytes;
    if (path.is_out_of_memory)
        (void)OUT_OF_MEMORY(error);
    else
        error_set(error, WT_BAD_INPUT,
                  "%s/ holds no code named %s for sm_%u; give a file with its extension, or add "
                  "kernels/%s.cu or sm_%u/%s.sass.gz",
                  launch->folder, launch->code, sm_version, launch->code, sm_version, launch->code);
    string_free(&path);
    return NULL;
}
