/* Uses every part of ABI 1.0 through that version's own headers. Reads `first.csv`. */
#include <msprof/readers.h>

#include <string.h>

typedef struct { /* NOLINT(readability-identifier-naming) */
    const msprof_host* host;
    msprof_context* context;
} caller;

static msprof_status discover(const msprof_host* host, msprof_context* context,
                              const msprof_file* files, size_t count) {
    for (size_t i = 0; i < count; ++i) {
        const msprof_claim claim = {sizeof claim, files[i].path, files[i].folder, "a", "old", 3, 4};
        if (strcmp(files[i].name, "first.csv") == 0) {
            host->claim(context, &claim);
        }
    }
    return MSPROF_OK;
}

static msprof_status add_spans(void* user, uint32_t slot, const void* batch) {
    (void)slot;
    const caller* to = user;
    const msprof_csv_rows* rows = batch;
    const msprof_column columns[] = {{"name", MSPROF_TEXT, rows->columns[0]},
                                     {"kind", MSPROF_TEXT, rows->columns[1]},
                                     {"start_ns", MSPROF_INT, rows->columns[2]},
                                     {"duration_ns", MSPROF_INT, rows->columns[3]}};
    return to->host->append(to->context, "spans", columns, 4, rows->count);
}

static msprof_status add_count(void* user, const char* name, size_t count) {
    const caller* to = user;
    to->host->count(to->context, name, (int64_t)count);
    return MSPROF_OK;
}

static msprof_status count_bytes(void* user, uint32_t slot, const void* batch) {
    (void)slot;
    return add_count(user, "bytes", ((const msprof_records*)batch)->count);
}

static msprof_status count_lines(void* user, uint32_t slot, const void* batch) {
    (void)slot;
    return add_count(user, "lines", ((const msprof_lines*)batch)->count);
}

static msprof_status count_indices(void* user, size_t index, uint32_t slot) {
    const caller* to = user;
    return slot < to->host->slot_count(to->context) ? add_count(user, "indices", index)
                                                    : MSPROF_FAILED;
}

static msprof_status run(const msprof_host* host, msprof_context* context, void* state) {
    (void)state;
    caller self = {host, context};
    const msprof_source source = {&host->capture(context)->files[0].path, 1};
    const msprof_csv_column columns[] = {{"name", MSPROF_CSV_TEXT, 0, 0},
                                         {"kind", MSPROF_CSV_TEXT, 0, 0},
                                         {"start", MSPROF_CSV_DECIMAL, 0, 3},
                                         {"duration", MSPROF_CSV_DECIMAL, 0, 3}};
    const msprof_records_reader* records = host->extension(MSPROF_RECORDS_READER);
    const msprof_lines_reader* lines = host->extension(MSPROF_LINES_READER);
    const msprof_csv_reader* csv = host->extension(MSPROF_CSV_READER);
    const msprof_place place = {source.paths[0], 2, MSPROF_AT_LINE};
    records->read(context, source, 1, (msprof_sink){&self, count_bytes, NULL});
    lines->read(context, source, 0, (msprof_sink){&self, count_lines, NULL});
    host->parallel(context, (size_t)host->option(context, "indices")->integer, count_indices, NULL,
                   &self);
    host->report(context, MSPROF_NOTE, place,
                 host->text(context, host->intern(context, "hello", 5)).data, 2);
    host->identify(context, 5, MSPROF_NULL_INT, NULL);
    add_count(&self, "wanted", (size_t)host->wanted(context, "spans"));
    add_count(&self, "steps", host->table(context, "steps")->row_count);
    add_count(&self, "json", host->extension(MSPROF_JSON_READER) != NULL);
    return csv->read(context, source, columns, 4, (msprof_sink){&self, NULL, add_spans});
}

static msprof_status write_export(const msprof_host* host, msprof_context* context, void* state,
                                  const char* format) {
    (void)state;
    return host->write(context, "format.txt", format, strlen(format));
}

const msprof_plugin* msprof_plugin_entry(void) {
    static const msprof_table spans = {.name = "spans"};
    static const msprof_need steps = {"steps", MSPROF_NEED_OPTIONAL};
    static const msprof_option option = {"indices", MSPROF_INT, "10", "how many to add up"};
    static const char* const format = "old";
    static const msprof_plugin plugin = {MSPROF_PLUGIN_HEADER,
                                         "1.0",
                                         "a plugin of the first ABI",
                                         "first.csv",
                                         MSPROF_DERIVE_OPERATORS,
                                         &steps,
                                         1,
                                         &spans,
                                         1,
                                         &option,
                                         1,
                                         &format,
                                         1,
                                         discover,
                                         NULL,
                                         NULL,
                                         run,
                                         write_export,
                                         NULL};
    return &plugin;
}
