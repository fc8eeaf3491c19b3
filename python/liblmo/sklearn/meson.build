modules = ['__init__.py', '_estimator.py', '_matcher.py', '_network.py']
foreach name : modules
  package += import('fs').copyfile(name)
endforeach
interpreter.install_sources(modules, subdir: 'liblmo/sklearn')
