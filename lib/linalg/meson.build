sources += files(
  'arithmetic.c',
  'eigen.c',
  'inverse.c',
  'strided.c',
  'svd.c',
)
