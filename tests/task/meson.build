foreach name : ['messy_runs', 'projection', 'spread', 'stepper_settings', 'summary', 'task']
  test(name, executable(name + '_test', name + '_test.c', dependencies: support_dep), timeout: 600)
endforeach

subdir('compare')
subdir('match')
subdir('sample')
subdir('train')
