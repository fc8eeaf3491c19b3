test(
  'fashion',
  python,
  args: ['-B', files('fashion_test.py')],
  depends: fashion,
  env: {'FASHION': fashion.full_path()},
  timeout: 600,
)
