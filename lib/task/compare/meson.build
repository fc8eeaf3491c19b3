sources += files(
  'bins.c',
  'columns.c',
  'comparison.c',
  'features.c',
  'pool.c',
  'statistic.c',
  'where.c',
)
