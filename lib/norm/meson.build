sources += files(
  'blocks.c',
  'callback.c',
  'decomposition.c',
  'evaluate.c',
  'iteration.c',
  'lines.c',
  'lp.c',
  'matrix.c',
  'norm.c',
  'quintics.c',
  'singular.c',
)
