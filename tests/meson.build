support_sources = files(
  'support/harness.c',
  'support/matrix.c',
)
support_dep = declare_dependency(
  dependencies: [lmo_dep, check_dep, m_dep],
  include_directories: include_directories('.'),
  link_with: static_library('support', support_sources, dependencies: [lmo_dep, check_dep]),
)

# Each is NAME_test.c, and reaches the library through its public headers.
suites = [
  'version',
]
foreach name : suites
  test(name, executable(name + '_test', name + '_test.c', dependencies: support_dep), timeout: 600)
endforeach
