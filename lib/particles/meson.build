sources += files(
  'measure.c',
  'particles.c',
  'split.c',
)
