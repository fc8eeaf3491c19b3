test(
  'released checkpoints',
  executable('release_test', 'release_test.c', dependencies: support_dep),
  workdir: meson.current_source_dir(),
)
