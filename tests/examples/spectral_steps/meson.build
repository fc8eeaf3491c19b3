test(
  'spectral_steps',
  python,
  args: ['-B', files('check.py'), examples['spectral_steps']],
)
