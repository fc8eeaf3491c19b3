# Each single-file example is also a test. Its arguments, if it has any, make it small.
examples = {}
foreach name : run_command('sh', '-c', 'ls *.c | sed s/.c$//', check: false).stdout().split()
  examples += {name: executable(name, name + '.c', dependencies: [lmo_dep, m_dep])}
endforeach

foreach folder : run_command('sh', '-c', 'dirname */meson.build | grep -v [*]', check: false).stdout().split()
  subdir(folder)
endforeach
