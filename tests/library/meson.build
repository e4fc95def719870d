test('api', python,
  args: [tap, python.full_path(), files('api.py'), cl_library, plugin, cl_headers],
  suite: 'library',
  kwargs: as_test)

test('rooms', python,
  args: [tap, python.full_path(), files('rooms.py')],
  suite: 'library',
  kwargs: as_test)

test('installed', python,
  args: [tap, system_python.full_path(), files('installed.py'),
    '--build', meson.project_build_root(),
    '--introspection', has_introspection ? 'enabled' : 'disabled',
    '--model-writer',
    executable('write-model', 'write-model.c', dependencies: tidl_support_dep)],
  suite: 'library',
  priority: 1,
  kwargs: as_test)
