if has_cpp or get_option('tests').enabled()
  test('cpp', executable('cpp_test', 'cpp_test.cpp', cpp_args: '-O0', dependencies: support_dep), timeout: 600)
endif
