foreach name : ['match', 'columns', 'align']
  test(
    name == 'columns' ? 'match_columns' : name,
    executable(name + '_test', name + '_test.c', dependencies: support_dep),
    timeout: 600,
  )
endforeach
test(
  'map',
  executable('map_test', 'map_test.c', dependencies: internal_dep),
  env: {'LMO_STORED_MAP': meson.current_source_dir() / 'format-1.map'},
  timeout: 600,
)
