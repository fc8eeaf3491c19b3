sources += files(
  'candidates.c',
  'cramer.c',
  'herding.c',
  'pivoting.c',
  'simplex.c',
  'stream.c',
  'summary.c',
)
