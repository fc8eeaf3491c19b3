support_sources = files(
  'support/discrepancy_reference.c',
  'support/harness.c',
  'support/matrix.c',
  'support/network_reference.c',
  'support/potential.c',
  'support/promise.c',
  'support/scenario.c',
  'support/shapes.c',
  'support/sinkhorn_reference.c',
  'support/steepest.c',
  'support/system.c',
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

# Each is FOLDER/NAME_test.c, in the folder that lib/ has for its subject.
suites = {
  'base': ['context', 'sorting', 'version'],
  'linalg': ['linalg'],
  'particles': ['median', 'particles'],
  'norm': ['lp', 'norm', 'spectral'],
  'objective': [
    'callback',
    'discrepancy',
    'grid',
    'hard_cases',
    'lambda',
    'low_rank',
    'network',
    'objective_sum',
    'score',
    'sinkhorn',
    'slices',
  ],
  'stepper': ['automatic', 'checkpoint', 'noise', 'stepper', 'theorem', 'three_rings', 'update'],
  'support': ['transport'],
}
# The others reach the library through its public headers.
internal_suites = ['linalg', 'sorting']
# CI runs a test with `suite: 'long'` in its release build alone, so it adds nothing to the coverage.
# These take the others' loops through billions of pairs.
long_suites = ['automatic', 'hard_cases', 'three_rings']
foreach folder, names : suites
  foreach name : names
    uses = name in internal_suites ? internal_dep : support_dep
    test(
      name,
      executable(name + '_test', folder / name + '_test.c', dependencies: uses),
      suite: name in long_suites ? ['long'] : [],
      timeout: 600,
    )
  endforeach
endforeach

python = find_program('python3')
test('layers', python, args: files('layers_test.py'))

subdir('faults') # first, as others link its wrappers
subdir('abi')
subdir('benchmarks')
subdir('checkpoints')
subdir('cpp')
subdir('data')
subdir('docs')
subdir('examples')
subdir('fuzz')
subdir('install')
subdir('mpi')
subdir('process')
subdir('python')
subdir('reduce')
subdir('device') # after reduce/, whose battery it runs
subdir('systems')
subdir('task')
subdir('tools')
