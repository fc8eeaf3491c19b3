examples = {}
foreach name : ['bayesian_logistic', 'quickstart', 'spectral_steps', 'summarise', 'three_rings']
  examples += {name: executable(name, name + '.c', dependencies: [lmo_dep, m_dep])}
endforeach

subdir('colour')
subdir('cpp')
subdir('fashion')
subdir('figures')
subdir('mpi')
