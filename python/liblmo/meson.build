package_folder = interpreter.get_install_dir(subdir: 'liblmo')
package = [
  custom_target(
    command: [interpreter, '-c', 'import shutil, sys; shutil.copy(*sys.argv[1:])', '@INPUT@', '@OUTPUT@'],
    input: binding[1],
    install: true,
    install_dir: package_folder,
    install_tag: 'python-runtime',
    output: '@PLAINNAME@',
  ),
]

# On Windows the limited API has a library of its own, which serves every Python.
python_dep = interpreter.dependency()
if system == 'windows'
  python_dep = [
    python_dep.partial_dependency(compile_args: true, includes: true),
    cc.find_library('python3', dirs: interpreter.get_variable('installed_base') / 'libs'),
  ]
endif

package += shared_module(
  '_core',
  custom_target(
    command: [interpreter, '-m', 'cython', '--module-name=liblmo._core', '@INPUT@', '-o', '@OUTPUT@'],
    input: binding[0],
    output: '_core.c',
  ),
  c_args: ['-DPy_LIMITED_API=0x030B0000', '-w'],
  dependencies: [lmo_dep, python_dep],
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: package_folder,
  install_tag: 'python-runtime',
  link_args: cc.get_supported_link_arguments('-Wl,--exclude-libs,ALL'),
  name_prefix: '',
  name_suffix: system == 'windows' ? 'pyd' : 'abi3.so',
  override_options: ['debug=false', 'optimization=1'], # it only passes arguments on
)

modules = [
  '__init__.py',
  '_arrays.py',
  '_blas.py',
  '_compare.py',
  '_context.py',
  '_discrepancy.py',
  '_frames.py',
  '_map.py',
  '_match.py',
  '_model.py',
  '_norm.py',
  '_numbers.py',
  '_objective.py',
  '_particles.py',
  '_plot.py',
  '_progress.py',
  '_result.py',
  '_sample.py',
  '_sinkhorn.py',
  '_stepper.py',
  '_summarise.py',
  '_table.py',
  '_task.py',
  '_threadpoolctl.py',
  '_train.py',
  'py.typed',
]
foreach name : modules
  package += import('fs').copyfile(name)
endforeach
interpreter.install_sources(modules, subdir: 'liblmo')

subdir('numpyro')
subdir('sklearn')
subdir('torch')
alias_target('package', package)
