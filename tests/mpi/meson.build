if not mpi_dep.found()
  subdir_done()
endif

# Open MPI is not instrumented: it keeps memory to the end, and its threads would look like races.
mpi_environment = environment({'OPENBLAS_NUM_THREADS': '1'})
mpi_environment.append('ASAN_OPTIONS', 'detect_leaks=0')
mpi_environment.append('TSAN_OPTIONS', 'ignore_noninstrumented_modules=1')
mpirun = find_program('mpirun')
mpirun_args = ['--oversubscribe', '--bind-to', 'none', '--allow-run-as-root', '--mca', 'btl', 'self,vader', '-n']

mpi_suites = {
  'agreement': executable(
    'agreement_test',
    'agreement_test.c',
    'ranks.c',
    dependencies: [support_dep, lmo_mpi_dep],
  ),
  'summary': executable(
    'summary_test',
    'summary_test.c',
    'ranks.c',
    dependencies: [support_dep, lmo_mpi_dep],
  ),
  'failure': executable(
    'failure_test',
    'failure_test.c',
    'ranks.c',
    c_args: quick_args,
    dependencies: [check_dep, m_dep, mpi_dep],
    include_directories: [private_includes, '..'],
    link_args: '-Wl,--wrap=aligned_alloc',
    objects: [
      lmo_mpi.extract_all_objects(recursive: false),
      support.extract_all_objects(recursive: false),
    ],
    link_with: get_option('default_library') == 'both' ? lmo.get_static_lib() : lmo,
  ),
}
foreach name, program : mpi_suites
  foreach ranks : ['1', '2', '3', '4']
    test(
      f'mpi @name@ on @ranks@',
      mpirun,
      args: [mpirun_args, ranks, program],
      env: mpi_environment,
      is_parallel: false,
      suite: 'mpi',
      timeout: 300,
    )
  endforeach
endforeach

test(
  'mpi example',
  mpirun,
  args: [mpirun_args, '3', split_flow, '900'],
  env: mpi_environment,
  is_parallel: false,
  suite: 'mpi',
  timeout: 300,
)
