comparing = files('comparing.c')
foreach name : ['dependence', 'drift', 'level', 'statistic', 'usage', 'where']
  suite = executable(name + '_test', name + '_test.c', comparing, dependencies: support_dep)
  test('compare ' + name, suite, timeout: 600)
endforeach

test(
  'compare memory',
  executable(
    'memory_test',
    'memory_test.c',
    '../../faults/ledger.c',
    dependencies: [support_dep, library_deps],
    link_args: wrapped,
    link_with: simd_variants,
    objects: lmo.extract_all_objects(recursive: false),
  ),
  timeout: 600,
)
