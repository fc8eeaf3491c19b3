sources += files(
  'cholesky.c',
  'kernel.c',
  'low_rank.c',
  'median.c',
  'spectrum.c',
)
