foreach name : ['exchange', 'paths']
  test(
    name,
    executable(
      name + '_test',
      name + '_test.c',
      c_args: '-DTESTS="@0@"'.format(meson.project_source_root() / 'tests'),
      dependencies: support_dep,
    ),
    timeout: 600,
    workdir: meson.current_build_dir(),
  )
endforeach
