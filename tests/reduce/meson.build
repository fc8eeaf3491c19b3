# These reach inside the library, so they link its objects.
reduce_dep = declare_dependency(
  compile_args: quick_args,
  dependencies: [library_deps, check_dep],
  include_directories: [private_includes, include_directories('..')],
  link_with: static_library(
    'reduce_support',
    'reference.c',
    '../support/harness.c',
    '../support/matrix.c',
    c_args: quick_args,
    dependencies: check_dep,
    include_directories: [private_includes, include_directories('..')],
    link_with: simd_variants,
    objects: lmo.extract_all_objects(recursive: false),
  ),
)
foreach name : ['methods', 'gram']
  test('reduce_' + name, executable(name + '_test', name + '_test.c', dependencies: reduce_dep), timeout: 600)
endforeach
