project(
  'lmo',
  'c',
  version: '1.2.0',
  meson_version: '>= 1.0',
  default_options: [
    'c_std=c11',
    'cpp_std=c++17',
    'buildtype=release',
    'default_library=both',
    'warning_level=2',
  ],
)

cc = meson.get_compiler('c')
system = host_machine.system()
if cc.get_argument_syntax() == 'msvc'
  error('The loops need the vectors of gcc or clang. Build with mingw-w64; MSVC can call that DLL.')
endif
warnings = ['-Wconversion', '-Wformat=2', '-Wshadow', '-Wvla']
if cc.get_id() == 'gcc' # clang's also fires on every NAN and INFINITY
  warnings += '-Wdouble-promotion'
else # unnamed enums are this code's integer constants
  warnings += '-Wno-enum-float-conversion'
endif
add_project_arguments(
  '-D_GNU_SOURCE',
  cc.get_supported_arguments(warnings, '-Wmissing-prototypes', '-Wstrict-prototypes'),
  language: 'c',
)
if cc.get_id() != 'gcc' # as gcc has it; on Arm, clang would fuse a * b + c everywhere
  add_project_arguments('-ffp-contract=off', language: 'c')
endif
if system == 'windows'
  add_project_arguments('-include', meson.current_source_dir() / 'lib/base/system_math.h', language: 'c')
  add_project_link_arguments('-static-libgcc', language: 'c')
endif

# A parent project gets the library alone. A wheel gets the Python package, with the library inside.
is_library_only = meson.is_subproject() or not get_option('programs')
has_python = get_option('python') != ''
is_wheel = has_python and is_library_only

# Only an example and a test are in C++.
has_cpp = not is_library_only and add_languages('cpp', native: false, required: false)
if has_cpp
  add_project_arguments(meson.get_compiler('cpp').get_supported_arguments(warnings), language: 'cpp')
endif

is_optimised = get_option('optimization') in ['2', '3']
# For tests, which spend their time in the library.
quick_args = is_optimised ? ['-O1'] : []

public_includes = include_directories('include')
m_dep = cc.find_library('m')

subdir('lib')
if not is_wheel
  install_subdir('include/lmo', install_dir: get_option('includedir'))
  subdir('pkgconfig')
endif
if has_python
  subdir('python')
endif
if is_library_only
  subdir_done()
endif

subdir('tools')
subdir('examples')

tests = get_option('tests').require(system != 'darwin', error_message: 'they need GNU ld')
check_dep = dependency('check', required: tests)
if check_dep.found()
  subdir('tests')
endif
