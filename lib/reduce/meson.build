sources += files(
  'direct/direct.c',
  'direct/divided.c',
  'direct/geometry.c',
  'energy.c',
  'gram.c',
  'grid/grid.c',
  'grid/lattice.c',
  'grid/stencil.c',
  'precision.c',
  'reduce.c',
  'sorted/directions.c',
  'sorted/sorted.c',
)
