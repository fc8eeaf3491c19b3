if not get_option('packaging_tests')
  subdir_done()
endif

# Each builds the library afresh, so they start before the short tests.
foreach name : ['archive', 'subproject']
  test(name, find_program('./' + name), priority: 1, suite: 'packaging', timeout: 1800)
endforeach
