modules = ['__init__.py', '_losses.py', '_muon.py', '_optimizer.py', '_scion.py', '_tensors.py']
foreach name : modules
  package += import('fs').copyfile(name)
endforeach
interpreter.install_sources(modules, subdir: 'liblmo/torch')
