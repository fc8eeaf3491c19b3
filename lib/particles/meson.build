sources += files(
  'dataset.c',
  'draw.c',
  'measure.c',
  'particles.c',
  'split.c',
  'statistics.c',
)
