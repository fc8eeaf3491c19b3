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
support = static_library(
  'support',
  support_sources,
  c_args: quick_args,
  dependencies: [lmo_dep, check_dep],
)
support_dep = declare_dependency(
  compile_args: quick_args,
  dependencies: [lmo_dep, check_dep, m_dep],
  include_directories: include_directories('.'),
  link_with: support,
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

python = find_program('python3')
subdir('abi')
subdir('bench')
subdir('checkpoints')
subdir('colour')
subdir('cpp')
subdir('docs')
subdir('experiments')
subdir('fashion')
subdir('faults')
subdir('flow')
subdir('fuzz')
subdir('install')
subdir('mpi')
subdir('process')
subdir('python')
subdir('reduce')
subdir('spectral_steps')
subdir('table')
subdir('task')
