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
