sources += files(
  'anchors.c',
  'fit.c',
  'flow.c',
  'frames.c',
  'map.c',
  'map_file.c',
  'match.c',
  'steps.c',
)
