support_sources = files(run_command('sh', '-c', 'ls support/*.c', check: true).stdout().split())
support_dep = declare_dependency(
  dependencies: [lmo_dep, check_dep, m_dep],
  include_directories: include_directories('.'),
  link_with: static_library('support', support_sources, dependencies: [lmo_dep, check_dep]),
)

# Each is NAME_test.c, and reaches the library through its public headers.
suites = run_command('sh', '-c', 'ls *_test.c | sed s/_test.c//', check: true).stdout().split()
foreach name : suites
  test(name, executable(name + '_test', name + '_test.c', dependencies: support_dep), timeout: 600)
endforeach

foreach folder : run_command('sh', '-c', 'dirname */meson.build | grep -v [*]', check: false).stdout().split()
  subdir(folder)
endforeach
