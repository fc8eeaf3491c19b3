if not get_option('packaging_tests')
  subdir_done()
endif

python = find_program('python3')
test('reference', python, args: files('reference.py'), suite: 'packaging', timeout: 600)
test('snippets', python, args: [files('snippets.py'), lmo.get_shared_lib()], suite: 'packaging', timeout: 600)
