sources += files(
  'checkpoint.c',
  'choices.c',
  'figures.c',
  'flow.c',
  'flow_1.c',
  'results.c',
)
