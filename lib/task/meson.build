sources += files(
  'projection.c',
  'settings.c',
  'task.c',
  'units.c',
)
subdir('compare')
subdir('flow')
subdir('match')
subdir('sample')
subdir('summary')
subdir('train')
