sources += files(
  'checkpoint.c',
  'flow.c',
  'flow_1.c',
  'flow_choices.c',
  'flow_figures.c',
  'projection.c',
  'results.c',
  'settings.c',
  'task.c',
)
subdir('compare')
subdir('match')
subdir('sample')
subdir('summary')
subdir('train')
