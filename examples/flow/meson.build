# The library needs none of this, so without libcsv the program is left out.
csv_dep = cc.find_library('csv', has_headers: 'csv.h', required: false, disabler: true)

# From bytes to a table. The fuzzers build these too.
flow_includes = include_directories('.')
flow_readers = files(
  'allocate.c',
  'decimal.c',
  'layout.c',
  'line.c',
  'message.c',
  'npy.c',
  'number.c',
  'separator.c',
  'sheet.c',
  'table.c',
  'text_read.c',
  'text_write.c',
)

lmo_flow = executable(
  'lmo-flow',
  flow_readers,
  'checkpoint.c',
  'cloud.c',
  'file.c',
  'flag.c',
  'gnuplot.c',
  'help.c',
  'inputs.c',
  'interrupt.c',
  'main.c',
  'method.c',
  'options.c',
  'output.c',
  'plan.c',
  'plot.c',
  'problem.c',
  'progress.c',
  'report.c',
  'run.c',
  'units.c',
  dependencies: [lmo_dep, csv_dep, m_dep],
  install: true,
  install_rpath: get_option('prefix') / get_option('libdir'),
)
