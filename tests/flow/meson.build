# These run the program as a user does, and need nothing beyond Python's standard library.
foreach name : ['checkpoint', 'command', 'flow', 'method', 'output']
  test(
    'lmo-flow ' + name,
    python,
    args: ['-B', files(name + '_test.py')],
    depends: lmo_flow,
    env: {'LMO_FLOW': lmo_flow.full_path()},
    timeout: 600,
  )
endforeach
