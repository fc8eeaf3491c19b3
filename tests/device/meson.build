if host_machine.system() != 'linux'
  subdir_done()
endif

# These need an OpenCL device, which compiles for minutes, so only `--suite device` runs them.
add_test_setup('without_device', exclude_suites: 'device', is_default: true)

foreach half : ['1', '2']
  battery = executable(
    f'battery_@half@_test',
    '../reduce/methods_test.c',
    c_args: '-DON_DEVICE=' + half,
    dependencies: reduce_dep,
  )
  test('device_battery_' + half, battery, suite: 'device', timeout: 900)
endforeach

device_test = executable('device_test', 'device_test.c', dependencies: internal_dep)
test('device', device_test, suite: 'device', timeout: 900)

kernels_test = executable('kernels_test', 'kernels_test.c', dependencies: reduce_dep)
test('oclgrind', find_program('simulate'), args: kernels_test, suite: 'device', timeout: 900)
