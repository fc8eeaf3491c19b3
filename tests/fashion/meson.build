test(
  'fashion',
  find_program('python3'),
  args: ['-B', files('fashion_test.py')],
  depends: fashion,
  env: {'FASHION': fashion.full_path()},
  timeout: 600,
)
