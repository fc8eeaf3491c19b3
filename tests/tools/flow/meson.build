library_call = executable('library_call', 'library_call.c', dependencies: lmo_dep)

# These run the program as a user does, and need nothing beyond Python's standard library.
foreach name : ['checkpoint', 'command', 'flow', 'map', 'method', 'output', 'release', 'summary']
  test(
    'lmo-flow ' + name,
    python,
    args: ['-B', files(name + '_test.py')],
    depends: [lmo_flow, library_call],
    env: {'LMO_FLOW': lmo_flow.full_path(), 'LIBRARY_CALL': library_call.full_path()},
    timeout: 600,
  )
endforeach
