configure_file(input: 'build_config.hpp.in', output: 'build_config.hpp', configuration: {
  'version': meson.project_version(),
  'prefix': get_option('prefix'),
  'program_folder': get_option('bindir'),
  'plugin_folder': plugin_install_dir,
  'pkg_config_folder': get_option('datadir') / 'pkgconfig',
})
subdir('packaging')

highway_headers = dependency('libhwy', include_type: 'system').partial_dependency(
  compile_args: true, includes: true)
framework_deps = [sdk_dep, highway_headers, json_dep, simdjson_dep, dependency('dl'), dependency('threads')]
foreach name : ['tbb', 'spdlog', 'CLI11', 'sqlite3', 'libisal']
  framework_deps += dependency(name, include_type: 'system')
endforeach

subdir('report/page')

framework_sources = files(
  'base/file.cpp',
  'base/log.cpp',
  'base/names.cpp',
  'base/process.cpp',
  'base/threads.cpp',
  'tables/diagnostics.cpp',
  'tables/fold.cpp',
  'tables/schema.cpp',
  'tables/screen.cpp',
  'tables/sorting.cpp',
  'tables/string_pool.cpp',
  'tables/summaries.cpp',
  'tables/table.cpp',
  'input/blocks.cpp',
  'input/csv.cpp',
  'input/csv_cells.cpp',
  'input/csv_layout.cpp',
  'input/csv_rows.cpp',
  'input/json_array.cpp',
  'input/lines.cpp',
  'input/records.cpp',
  'input/scan.cpp',
  'input/stream.cpp',
  'registry/loader.cpp',
  'registry/manifest.cpp',
  'registry/registry.cpp',
  'registry/selection.cpp',
  'discovery/listing.cpp',
  'discovery/survey.cpp',
  'graph/context.cpp',
  'graph/graph.cpp',
  'graph/host_api.cpp',
  'graph/plan.cpp',
  'graph/plugin_run.cpp',
  'workers/supervisor.cpp',
  'workers/worker.cpp',
  'merge/merger.cpp',
  'merge/outcome.cpp',
  'merge/partial.cpp',
  'merge/rows_codec.cpp',
  'merge/shards.cpp',
  'report/formatting.cpp',
  'report/html.cpp',
  'report/output_folder.cpp',
  'report/page_captures.cpp',
  'report/page_charts.cpp',
  'report/page_json.cpp',
  'report/page_summaries.cpp',
  'report/page_tables.cpp',
  'report/page_timeline.cpp',
  'report/report.cpp',
  'report/report_json.cpp',
  'report/runs.cpp',
  'report/text_table.cpp',
  'terminal/findings.cpp',
  'terminal/leaders.cpp',
  'terminal/preview.cpp',
  'terminal/progress.cpp',
  'terminal/rows.cpp',
  'terminal/run_summary.cpp',
  'terminal/screen.cpp',
  'terminal/summary.cpp',
  'terminal/terminal.cpp',
  'terminal/troubles.cpp',
  'diff/diff.cpp',
  'diff/matching.cpp',
  'diff/side.cpp',
  'diff/verdict.cpp',
  'trace/gzip.cpp',
  'trace/selection.cpp',
  'trace/sorted_spans.cpp',
  'trace/trace.cpp',
  'trace/tracks.cpp',
  'query/compile.cpp',
  'query/database.cpp',
  'query/query.cpp',
  'check/sample_checks.cpp',
  'check/symbols.cpp',
  'check/trial.cpp',
  'check/verdict.cpp',
  'cli/analysis.cpp',
  'cli/check_plugin_command.cpp',
  'cli/command_line.cpp',
  'cli/diff_command.cpp',
  'cli/new_plugin_command.cpp',
  'cli/outputs.cpp',
  'cli/plugin_commands.cpp',
  'cli/report_commands.cpp',
  'cli/merge_command.cpp',
  'cli/shard_command.cpp',
  'cli/slurm_command.cpp',
)

# TBB's flow graph casts a task that it has just destroyed, which that one check of UBSan rejects.
sanitizer_args = get_option('b_sanitize').contains('undefined') ? '-fno-sanitize=vptr' : []

# GCC 12 vectorises plain loops over columns only when asked.
framework = static_library('framework', framework_sources, page_source,
  cpp_args: ['-DBOOST_DLL_USE_STD_FS', sanitizer_args,
             cpp.get_supported_arguments('-fvect-cost-model=dynamic')],
  dependencies: framework_deps)
framework_dep = declare_dependency(
  link_with: framework,
  include_directories: include_directories('.'),
  dependencies: framework_deps)

# The sanitizers bring their own allocator.
allocator = get_option('b_sanitize') == 'none' ? 'base/huge_pages.cpp' : []
host = executable('msprof-host', 'cli/main.cpp', allocator,
  dependencies: framework_dep, install: true)
