foreach name : ['messy_runs', 'stepper_settings', 'summary', 'task']
  test(name, executable(name + '_test', name + '_test.c', dependencies: support_dep), timeout: 600)
endforeach
