sources += files(
  'anchors.c',
  'fit.c',
  'frames.c',
  'map.c',
  'map_file.c',
  'match.c',
  'steps.c',
)
