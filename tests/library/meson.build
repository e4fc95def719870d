test('api', python,
  args: [files('api.py'), cl_library, plugin, cl_headers],
  suite: 'library')

test('installed', python,
  args: [files('installed.py'),
    '--introspection', has_introspection ? 'enabled' : 'disabled',
    '--model-writer',
    executable('write-model', 'write-model.c', dependencies: tidl_support_dep)],
  suite: 'library',
  env: test_env,
  priority: 1,
  timeout: 1200)
