test(
  'spectral_steps',
  find_program('python3'),
  args: ['-B', files('check.py'), examples['spectral_steps']],
)
