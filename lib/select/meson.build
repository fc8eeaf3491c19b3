sources += files(
  'candidates.c',
  'herding.c',
  'pivoting.c',
  'simplex.c',
)
