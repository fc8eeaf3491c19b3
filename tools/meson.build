# The library needs none of this, so without libcsv, zlib and POSIX the programs are left out.
csv_dep = cc.find_library('csv', has_headers: 'csv.h', required: false, disabler: true)
gzip_dep = dependency('zlib', required: false, disabler: true)
if system == 'windows'
  csv_dep = disabler()
endif
startup = system == 'linux' ? files('startup.c') : []

subdir('common')
subdir('table')

# All that the programs share. The fuzzers build its sources again.
tools_sources = common_sources + table_sources
tools_includes = [public_includes, common_includes, include_directories('table')]
tools_libraries = [csv_dep, gzip_dep, m_dep]
tools_dep = declare_dependency(
  dependencies: [lmo_dep, tools_libraries],
  include_directories: tools_includes,
  link_with: static_library(
    'tools',
    tools_sources,
    dependencies: [lmo_dep, tools_libraries],
    include_directories: tools_includes,
  ),
)

subdir('compare')
subdir('flow')
