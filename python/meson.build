interpreter = import('python').find_installation(get_option('python'), pure: false)

binding = custom_target(
  'binding',
  command: [
    interpreter,
    '-B',
    files('binding/generate.py'),
    meson.project_source_root() / 'include',
    '@OUTPUT@',
    '@DEPFILE@',
    cc.cmd_array(),
  ],
  depend_files: files('binding/headers.py', 'binding/runtime.pxi'),
  depfile: 'binding.d',
  output: ['_core.pyx', '_core.pyi'],
)

# The build folder gets a whole package too, which PYTHONPATH can name.
python_path = meson.current_build_dir()
subdir('liblmo')

if not is_wheel
  site_arguments = ['-m', 'sphinx', '--quiet', '--fail-on-warning', '--fresh-env']
  site_arguments += ['--doctree-dir', python_path / 'doctrees']
  site_arguments += [meson.project_source_root() / 'docs', meson.project_build_root() / 'site']
  python_environment = {'PYTHONPATH': python_path, 'PYTHONDONTWRITEBYTECODE': '1'}
  run_target(
    'site',
    command: [interpreter, site_arguments],
    depends: package,
    env: python_environment,
  )
endif
