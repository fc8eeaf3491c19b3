lmo_compare = executable(
  'lmo-compare',
  startup,
  'job.c',
  'main.c',
  'options.c',
  'plot.c',
  'report.c',
  dependencies: tools_dep,
  install: true,
  install_rpath: get_option('prefix') / get_option('libdir'),
)
