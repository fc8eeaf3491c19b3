sources += files(
  'checkpoint.c',
  'checkpoint_header.c',
  'course.c',
  'direction.c',
  'monitor.c',
  'move.c',
  'plan.c',
  'run.c',
  'stepper.c',
)
