test(
  'match',
  executable('match_test', 'match_test.c', dependencies: support_dep),
  timeout: 600,
)
test(
  'map',
  executable('map_test', 'map_test.c', dependencies: internal_dep),
  env: {'LMO_STORED_MAP': meson.current_source_dir() / 'format-1.map'},
  timeout: 600,
)
