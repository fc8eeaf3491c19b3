# The programs' tables, through lmo-flow, with the helpers of its own tests.
foreach name : ['npy', 'text']
  test(
    'table ' + name,
    python,
    args: ['-B', files(name + '_test.py')],
    depends: lmo_flow,
    env: {'LMO_FLOW': lmo_flow.full_path(), 'PYTHONPATH': meson.current_source_dir() / '../flow'},
    timeout: 600,
  )
endforeach
