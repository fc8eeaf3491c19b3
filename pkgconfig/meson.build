# OpenBLAS's archive needs libgfortran's, which needs libquadmath's wherever that exists. OpenBLAS's
# own .pc file omits it, and ours comes too early on the link line, so -u pulls the symbol in.
quadmath = []
if system == 'linux' and cc.has_function('quadmath_snprintf', args: '-lquadmath')
  quadmath = ['-Wl,-u,quadmath_snprintf', '-lquadmath']
endif

import('pkgconfig').generate(
  lmo,
  description: 'Optimisation over probability measures by particles',
  libraries_private: quadmath,
)

if mpi_dep.found()
  import('pkgconfig').generate(
    lmo_mpi,
    description: 'liblmo particles split over MPI ranks',
    libraries: [lmo, mpi_dep],
  )
endif

major = meson.project_version().split('.')[0]
linked = {'darwin': 'liblmo.dylib', 'windows': 'liblmo.dll.a'}.get(system, 'liblmo.so')

# Meson's cmake module would make CMake a requirement of every build, so these are plain templates.
foreach name : ['lmo-config.cmake', 'lmo-config-version.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    configuration: {
      'INCLUDEDIR': get_option('prefix') / get_option('includedir'),
      'LIBDIR': get_option('prefix') / get_option('libdir'),
      'LINKED': linked,
      'LOADED': system == 'windows' ? '..' / get_option('bindir') / f'liblmo-@major@.dll' : linked,
      'MAJOR': major,
      'VERSION': meson.project_version(),
    },
    format: 'cmake@',
    install_dir: get_option('libdir') / 'cmake' / 'lmo',
  )
endforeach
