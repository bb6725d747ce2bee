sources = files('advice.cpp', 'facts.cpp', 'kernel_rules.cpp', 'tally.cpp', 'waiting_rules.cpp')
dependencies = [
  analysis_dep,
  declare_dependency(
    dependencies: dependency('fmt', include_type: 'system').partial_dependency(includes: true),
    compile_args: '-DFMT_HEADER_ONLY'),
]
