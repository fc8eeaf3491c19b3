subdir('table')
subdir('flow')
