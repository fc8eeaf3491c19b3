support_sources = files(
  'support/discrepancy_reference.c',
  'support/harness.c',
  'support/matrix.c',
  'support/network_reference.c',
  'support/potential.c',
  'support/promise.c',
  'support/scenario.c',
  'support/shapes.c',
  'support/steepest.c',
  'support/transport.c',
  'support/update_rule.c',
)
# The references take most of the suites' time. They are not under test, so they are not instrumented.
support_args = ['-O2', '-fno-sanitize=all']
if get_option('b_sanitize') == 'thread'
  support_args += '-DWIDEST_ISA_ONLY'
endif
support = static_library(
  'support',
  support_sources,
  c_args: support_args,
  dependencies: [lmo_dep, check_dep],
)
support_dep = declare_dependency(
  compile_args: quick_args,
  dependencies: [lmo_dep, check_dep, m_dep],
  include_directories: include_directories('.'),
  link_with: support,
)

# In place of support_dep, for a suite that includes headers of lib/.
internal_dep = declare_dependency(
  dependencies: [support_dep, library_deps],
  include_directories: private_includes,
  link_whole: static_library(
    'internals',
    link_whole: simd_variants,
    objects: lmo.extract_all_objects(recursive: false),
  ),
)

# Each is NAME_test.c, and reaches the library through its public headers.
suites = [
  'automatic',
  'callback',
  'checkpoint',
  'context',
  'discrepancy',
  'grid',
  'hard_cases',
  'lambda',
  'low_rank',
  'lp',
  'median',
  'network',
  'noise',
  'norm',
  'objective_sum',
  'particles',
  'score',
  'slices',
  'spectral',
  'stepper',
  'theorem',
  'three_rings',
  'transport',
  'update',
  'version',
]
# CI runs a test with `suite: 'long'` in its release build alone, so it adds nothing to the coverage.
# These take the others' loops through billions of pairs.
long_suites = ['automatic', 'hard_cases', 'three_rings']
foreach name : suites
  test(
    name,
    executable(name + '_test', name + '_test.c', dependencies: support_dep),
    suite: name in long_suites ? ['long'] : [],
    timeout: 600,
  )
endforeach

test('linalg', executable('linalg_test', 'linalg_test.c', dependencies: internal_dep))
test('sorting', executable('sorting_test', 'sorting_test.c', dependencies: internal_dep))

python = find_program('python3')
test('layers', python, args: files('layers_test.py'))

# A feature's tests go in a folder of their own, with a meson.build like that of process/.
subdir('abi')
subdir('bench')
subdir('checkpoints')
subdir('colour')
subdir('cpp')
subdir('docs')
subdir('experiments')
subdir('fashion')
subdir('faults')
subdir('compare') # after faults, whose wrappers it links
subdir('flow')
subdir('fuzz')
subdir('install')
subdir('match')
subdir('mpi')
subdir('process')
subdir('python')
subdir('reduce')
subdir('sample')
subdir('spectral_steps')
subdir('table')
subdir('task')
subdir('train')
