subdir('flow')
subdir('table')

# It shares the harness of lmo-flow's tests, which takes its program from LMO_FLOW.
test(
  'lmo-compare',
  python,
  args: ['-B', files('compare_test.py')],
  depends: lmo_compare,
  env: {'LMO_FLOW': lmo_compare.full_path(), 'PYTHONPATH': meson.current_source_dir() / 'flow'},
  timeout: 600,
)
