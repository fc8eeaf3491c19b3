sheet = static_library('sheet', 'sheet.c', dependencies: support_dep)

foreach name : ['cells', 'kinds', 'levels', 'pairing', 'stored_schema', 'table_tasks', 'units']
  test(
    name,
    executable(
      name + '_test',
      name + '_test.c',
      c_args: '-DSTORED="@0@"'.format(meson.current_source_dir() / '../stored/1.1'),
      dependencies: support_dep,
      link_with: sheet,
    ),
    timeout: 600,
  )
endforeach
