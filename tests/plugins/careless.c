/* A reader that counts lines, with the one flaw that FLAW names, for `plugins check` to find. */
#include <msprof/readers.h>

#include <stdlib.h>
#include <string.h>

#ifndef FLAW
#define FLAW "none"
#endif

static int has(const char* flaw) { return strcmp(FLAW, flaw) == 0; }

/* Exported, unless the version script hides it. */
int64_t stray_line_count;

static msprof_status discover(const msprof_host* host, msprof_context* context,
                              const msprof_file* files, size_t count) {
    for (size_t i = 0; i < count; ++i) {
        const msprof_claim claim = {sizeof claim, files[i].path,   files[i].path,  NULL,
                                    NULL,         MSPROF_NULL_INT, MSPROF_NULL_INT};
        host->claim(context, &claim);
    }
    return MSPROF_OK;
}

static msprof_status count_lines(void* user, uint32_t slot, const void* batch) {
    (void)user, (void)slot;
    const msprof_lines* lines = batch;
    if (has("cut") && lines->last_is_open) {
        abort();
    }
    stray_line_count += has("batches") ? 1 : (int64_t)lines->count;
    return MSPROF_OK;
}

static msprof_status run(const msprof_host* host, msprof_context* context, void* state) {
    (void)state;
    if (host->option(context, "scale")->integer == 0) {
        if (has("option")) {
            abort();
        }
        return host->fail(context, "the scale must not be 0");
    }
    const msprof_lines_reader* reader = host->extension(MSPROF_LINES_READER);
    const msprof_source source = {&host->capture(context)->files[0].path, 1};
    reader->read(context, source, 0, (msprof_sink){.commit = count_lines});
    if (has("empty") && stray_line_count == 0) {
        return host->fail(context, "no lines");
    }
    const int64_t number = has("threads") ? host->slot_count(context) : stray_line_count;
    const msprof_column cell = {has("column") ? "other" : "lines", MSPROF_INT, &number};
    return host->append(context, "line_counts", &cell, 1, has("idle") ? 0 : 1);
}

const msprof_plugin* msprof_plugin_entry(void) {
    static const msprof_column column = {"lines", MSPROF_INT, NULL};
    static const msprof_table table = {"line_counts", "a file", NULL, 0, &column, 1};
    static msprof_option option = {"scale", MSPROF_INT};
    static const msprof_plugin plugin = {
        MSPROF_PLUGIN_HEADER, .version = "1",    .provides = &table,   .provide_count = 1,
        .options = &option,   .option_count = 1, .discover = discover, .run = run};
    option.default_value = has("default") ? "many" : "1";
    option.help = has("help") ? NULL : "Anything but 0";
    return &plugin;
}
