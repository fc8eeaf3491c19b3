package += import('fs').copyfile('__init__.py')
interpreter.install_sources('__init__.py', subdir: 'liblmo/numpyro')
