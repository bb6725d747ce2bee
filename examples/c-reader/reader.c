/* Reads the task log of an invented accelerator. It emits spans, and the host does the rest. */
#include <msprof/readers.h>

#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* Is shown every input file. Here each log is a capture of its own. */
static msprof_status discover(const msprof_host* host, msprof_context* context,
                              const msprof_file* files, size_t file_count) {
    for (const msprof_file* file = files; file < files + file_count; ++file) {
        const char* dot = strchr(file->name, '.');
        if (strncmp(file->name, "rank", 4) != 0 || !dot || strcmp(dot, ".c-reader.log") != 0) {
            continue;
        }
        const char* digits = file->name + 4;
        char* end = NULL;
        const long long rank = strtoll(digits, &end, 10);
        const msprof_claim claim = {.struct_size = sizeof claim,
                                    .path = file->path,
                                    .location = file->path,
                                    .backend = "c-reader",
                                    .rank = end == dot && end > digits ? rank : MSPROF_NULL_INT,
                                    .device = MSPROF_NULL_INT};
        if (host->claim(context, &claim) == MSPROF_FAILED) {
            return MSPROF_FAILED;
        }
    }
    return MSPROF_OK;
}

enum { TASK, TYPE, QUEUE, BEGIN, LENGTH, STEP };

/* A scale of 3 turns decimal microseconds into exact nanoseconds. */
static const msprof_csv_column log_columns[] = {
    [TASK] = {.names = "task", .type = MSPROF_CSV_TEXT},
    [TYPE] = {.names = "type", .type = MSPROF_CSV_TEXT},
    [QUEUE] = {.names = "queue", .type = MSPROF_CSV_TEXT},
    [BEGIN] = {.names = "begin_us", .type = MSPROF_CSV_DECIMAL, .scale = 3},
    [LENGTH] = {.names = "length_us", .type = MSPROF_CSV_DECIMAL, .scale = 3},
    [STEP] = {.names = "step", .type = MSPROF_CSV_INT}};

struct Reading {
    const msprof_host* host;
    msprof_context* context;
};

static msprof_text kind_of(const char* queue) {
    if (strcmp(queue, "network") == 0) {
        return MSPROF_KIND_COMMUNICATION;
    }
    return strcmp(queue, "dma") == 0 ? MSPROF_KIND_COPY : MSPROF_KIND_COMPUTE;
}

/* The host converts batches on many threads, and calls this with one at a time, in file order. */
static msprof_status append_spans(void* user, uint32_t slot, const void* batch) {
    (void)slot;
    const struct Reading* reading = user;
    const msprof_csv_rows* rows = batch;
    const msprof_text* queues = rows->columns[QUEUE];
    msprof_text* kinds = calloc(rows->count + 1, sizeof *kinds);
    if (!kinds) {
        return reading->host->fail(reading->context, "out of memory");
    }
    for (size_t row = 0; row < rows->count; ++row) {
        kinds[row] = kind_of(reading->host->text(reading->context, queues[row]).data);
    }
    const msprof_column spans[] = {{"name", MSPROF_TEXT, rows->columns[TASK]},
                                   {"type", MSPROF_TEXT, rows->columns[TYPE]},
                                   {"kind", MSPROF_TEXT, kinds},
                                   {"lane", MSPROF_TEXT, queues},
                                   {"start_ns", MSPROF_INT, rows->columns[BEGIN]},
                                   {"duration_ns", MSPROF_INT, rows->columns[LENGTH]},
                                   {"step", MSPROF_INT, rows->columns[STEP]}};
    const msprof_status status =
        reading->host->append(reading->context, "spans", spans, COUNT(spans), rows->count);
    free(kinds);
    return status;
}

static msprof_status run(const msprof_host* host, msprof_context* context, void* state) {
    (void)state;
    const msprof_csv_reader* csv = host->extension(MSPROF_CSV_READER);
    if (!csv) {
        return host->fail(context, "this host lacks the extension " MSPROF_CSV_READER);
    }
    struct Reading reading = {host, context};
    const msprof_source source = {&host->capture(context)->files[0].path, 1};
    const msprof_sink sink = {.user = &reading, .commit = append_spans};
    return csv->read(context, source, log_columns, COUNT(log_columns), sink);
}

const msprof_plugin* msprof_plugin_entry(void) {
    static const msprof_table provides[] = {{.name = "spans"}};
    static const msprof_plugin plugin = {MSPROF_PLUGIN_HEADER,
                                         .version = "0.1.0",
                                         .summary = "Task logs of an invented accelerator",
                                         .looks_for = "rank<N>.c-reader.log",
                                         .flags = MSPROF_DERIVE_OPERATORS | MSPROF_DERIVE_KERNELS,
                                         .provides = provides,
                                         .provide_count = COUNT(provides),
                                         .discover = discover,
                                         .run = run};
    return &plugin;
}
