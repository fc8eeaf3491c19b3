# libFuzzer targets, built by clang when asked for: ninja tests/fuzz/fuzz_table.
fuzz_args = ['-fsanitize=fuzzer,address,undefined', '-fno-sanitize-recover=all']
if cc.get_id() == 'clang'
  foreach name : ['npy', 'table']
    executable(
      'fuzz_' + name,
      name + '.c',
      flow_readers,
      build_by_default: false,
      c_args: fuzz_args,
      dependencies: [csv_dep, m_dep],
      include_directories: flow_includes,
      link_args: fuzz_args,
    )
  endforeach
endif
