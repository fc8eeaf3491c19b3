if has_cpp
  executable('himmelblau', 'himmelblau.cpp', cpp_args: '-O0', dependencies: lmo_dep)
endif
