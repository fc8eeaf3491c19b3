foreach isa, isa_args : instruction_sets
  executable(
    'peak_' + isa,
    'peak.c',
    c_args: ['-DLMO_BITS=32', '-ffp-contract=fast', isa_args],
    include_directories: private_includes,
  )
endforeach

if mpi_dep.found()
  executable('ranks', 'ranks.c', dependencies: [lmo_mpi_dep, m_dep])
  executable('split_summary', 'split_summary.c', dependencies: lmo_mpi_dep)
endif

# Its densities are compiled as JAX compiles the peers': for this processor, with vector exp and log.
executable(
  'sample_from_c',
  'sample_from_c.c',
  c_args: cc.get_supported_arguments('-march=native', '-ffast-math'),
  dependencies: [lmo_dep, blas_deps, m_dep],
)

if host_machine.system() != 'linux'
  subdir_done()
endif

executable(
  'serial',
  'serial.c',
  dependencies: library_deps,
  include_directories: private_includes,
  link_args: '-Wl,--wrap=lmo_pool_run',
  link_with: simd_variants,
  objects: lmo.extract_all_objects(recursive: false),
)
