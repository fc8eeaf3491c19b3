sources += files(
  'candidates.c',
  'herding.c',
  'partition.c',
  'pivoting.c',
  'simplex.c',
)
