# The programs behind docs/experiments.md. The script `run` draws what they print.
foreach name, extra : {
  'annealing': files('wells.c'),
  'arrival': [],
  'drift': files('wells.c'),
  'kernel_student': [],
  'rings': files('../../tests/support/transport.c'),
  'teacher_student': [],
}
  examples += {
    'figure_' + name: executable(
      name,
      name + '.c',
      'experiment.c',
      extra,
      dependencies: [lmo_dep, m_dep],
      include_directories: include_directories('../../tests/support'),
    ),
  }
endforeach
