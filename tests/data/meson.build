sheet = static_library('sheet', 'sheet.c', dependencies: support_dep)

foreach name : ['cells', 'kinds', 'levels', 'pairing', 'stored_schema', 'table_tasks', 'units']
  test(
    name,
    executable(name + '_test', name + '_test.c', dependencies: support_dep, link_with: sheet),
    timeout: 600,
  )
endforeach
