lmo_flow = executable(
  'lmo-flow',
  '../startup.c',
  'job.c',
  'main.c',
  'options.c',
  'plot.c',
  'report.c',
  'run.c',
  'scene.c',
  dependencies: tools_dep,
  install: true,
  install_rpath: get_option('prefix') / get_option('libdir'),
)
