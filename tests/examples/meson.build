subdir('colour')
subdir('experiments')
subdir('fashion')
subdir('spectral_steps')
