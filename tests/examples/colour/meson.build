# It runs the example as a user does, and needs nothing beyond Python's standard library.
test(
  'colour-transfer',
  python,
  args: ['-B', files('transfer_test.py')],
  depends: colour_transfer,
  env: {'COLOUR_TRANSFER': colour_transfer.full_path()},
  timeout: 600,
)
