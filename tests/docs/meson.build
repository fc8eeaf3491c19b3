if not get_option('packaging_tests')
  subdir_done()
endif

test('reference', python, args: files('reference.py'), suite: 'packaging', timeout: 600)
test('snippets', python, args: [files('snippets.py'), lmo.get_shared_lib()], suite: 'packaging', timeout: 600)
