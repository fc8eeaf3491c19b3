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
