/* An analysis that provides the table PROVIDES, holding the number of rows in the table NEEDS. */
#include <msprof/abi.h>

#ifndef MAJOR
#define MAJOR MSPROF_ABI_MAJOR
#endif
#ifndef MINOR
#define MINOR MSPROF_ABI_MINOR
#endif

static msprof_status run(const msprof_host* host, msprof_context* context, void* state) {
    (void)state;
    const int64_t rows = (int64_t)host->table(context, NEEDS)->row_count;
    const msprof_column cell = {"number", MSPROF_INT, &rows};
    return host->append(context, PROVIDES, &cell, 1, 1);
}

const msprof_plugin* msprof_plugin_entry(void) {
    static const msprof_column column = {"number", MSPROF_INT, NULL};
    static const msprof_table table = {PROVIDES, "a count", NULL, 0, &column, 1};
    static const msprof_need need = {NEEDS, 0};
    static const msprof_plugin plugin = {sizeof plugin,
                                         MAJOR,
                                         MINOR,
                                         .version = "1",
                                         .summary = "counts rows",
                                         .needs = &need,
                                         .need_count = 1,
                                         .provides = &table,
                                         .provide_count = 1,
                                         .run = run};
    return &plugin;
}
