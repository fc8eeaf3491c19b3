if has_cpp
  examples += {'himmelblau': executable('himmelblau', 'himmelblau.cpp', dependencies: lmo_dep)}
endif
