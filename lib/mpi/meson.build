lmo_mpi = library(
  'lmo-mpi',
  'mpi.c',
  c_args: library_args,
  dependencies: [lmo_dep, mpi_dep],
  gnu_symbol_visibility: 'hidden',
  implicit_include_directories: false,
  include_directories: private_includes,
  install: true,
  link_args: version_args,
  link_depends: exports,
  version: meson.project_version(),
)

lmo_mpi_dep = declare_dependency(dependencies: [lmo_dep, mpi_dep], link_with: lmo_mpi)
meson.override_dependency('lmo-mpi', lmo_mpi_dep)
