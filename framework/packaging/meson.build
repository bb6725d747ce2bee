# `plugins new` writes the example projects, which are built into the program.
entries = ''
foreach language : ['cpp', 'c']
  project = language + '-reader'
  foreach path : ['meson.build', 'reader.' + language, 'test.cpp', 'README.md',
                  'sample/rank0.@0@.log'.format(project), 'sample/rank1.@0@.log'.format(project)]
    text = fs.read(meson.project_source_root() / 'examples' / project / path)
    entries += '{"@0@", "@1@", R"template(@2@)template"},\n'.format(language, path, text)
  endforeach
endforeach
configure_file(input: 'templates.inc.in', output: '@BASENAME@', configuration: {'entries': entries})

install_man('msprof-host.1')
install_data('completion.bash', rename: 'msprof-host',
  install_dir: get_option('datadir') / 'bash-completion/completions')

doc_install_dir = get_option('datadir') / 'doc/msprof-host'
install_subdir('../../docs', strip_directory: true, install_dir: doc_install_dir)
install_subdir('../../examples/tiny-kernels', exclude_directories: 'build',
  install_dir: doc_install_dir / 'examples')
install_data('../../examples/clusters.json', install_dir: doc_install_dir / 'examples')
install_data('../../LICENSE', install_dir: doc_install_dir)
