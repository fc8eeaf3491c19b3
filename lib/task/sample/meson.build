sources += files(
  'autocovariance.c',
  'density.c',
  'diagnostics.c',
  'ensemble.c',
  'fit.c',
  'gradient_check.c',
  'metric.c',
  'run.c',
  'sampler.c',
  'start.c',
  'transition.c',
)
