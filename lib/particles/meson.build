sources += files(
  'dataset.c',
  'measure.c',
  'particles.c',
  'split.c',
  'statistics.c',
)
