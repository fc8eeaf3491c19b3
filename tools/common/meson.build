# What any of the programs needs, apart from tables. lib/ is there for base/replacement.h alone.
common_includes = include_directories('.', '../../lib')
common_sources = files(
  'allocate.c',
  'flag.c',
  'gnuplot.c',
  'interrupt.c',
  'message.c',
  'output.c',
  'progress.c',
  'settings.c',
)
