# These need nothing beyond Python's standard library, and gnuplot for the pictures.
test(
  'bayesian_logistic',
  python,
  args: ['-B', files('bayesian_logistic_test.py')],
  depends: examples['bayesian_logistic'],
  env: {'LMO_EXAMPLE': examples['bayesian_logistic'].full_path()},
  timeout: 600,
)
test(
  'figures',
  python,
  args: ['-B', files('figures_test.py')],
  depends: [
    examples['figure_annealing'],
    examples['figure_arrival'],
    examples['figure_drift'],
    examples['figure_kernel_student'],
    examples['figure_rings'],
    examples['figure_teacher_student'],
  ],
  env: {'LMO_BUILD': meson.project_build_root()},
  timeout: 600,
)
