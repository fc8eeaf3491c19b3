if mpi_dep.found()
  split_flow = executable('split_flow', 'split_flow.c', dependencies: [lmo_mpi_dep, m_dep])
endif
