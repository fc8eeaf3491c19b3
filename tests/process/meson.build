foreach name : ['callers', 'handles', 'interrupt']
  program = executable(name + '_test', name + '_test.c', dependencies: support_dep)
  test(name, program, timeout: 600)
  # Debian's build of OpenBLAS without locks.
  serial_blas = '/usr/lib' / host_machine.cpu() + '-linux-gnu/openblas-serial'
  if name == 'callers' and import('fs').is_dir(serial_blas)
    test('callers, serial BLAS', program, env: {'LD_LIBRARY_PATH': serial_blas}, timeout: 600)
  endif
endforeach

test(
  'limits',
  executable(
    'limits_test',
    'limits_test.c',
    '../faults/ledger.c',
    dependencies: internal_dep,
    link_args: [wrapped, '-Wl,--wrap=lmo_process_quota'],
  ),
  timeout: 600,
)

# A sanitizer needs terabytes of address space.
if get_option('b_sanitize') == 'none'
  test(
    'little memory',
    python,
    args: ['-B', files('little_memory_test.py')],
    depends: lmo_flow,
    env: {'LMO_FLOW': lmo_flow.full_path()},
    timeout: 600,
  )
endif
