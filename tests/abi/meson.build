if not get_option('packaging_tests')
  subdir_done()
endif

shared_lmo = lmo.get_shared_lib()
test('abi', find_program('baseline'), args: ['check', shared_lmo], suite: 'packaging')
if mpi_dep.found()
  shared_mpi = lmo_mpi.get_shared_lib()
  test('mpi abi', find_program('baseline'), args: ['check', shared_mpi], suite: 'packaging')
endif
test('abi breaks', find_program('breaks'), args: shared_lmo, suite: 'packaging', timeout: 600)
test('symbols', find_program('symbols'), args: [shared_lmo, lmo.get_static_lib()], suite: 'packaging')
test('headers', find_program('headers'), suite: 'packaging', timeout: 600)
