reference_tool = executable('docs-reference', 'reference.c', dependencies: cl_dep)
elements_page = source_root / 'docs' / 'elements.md'

test('docs-reference', python, args: [tap, reference_tool, 'check', elements_page],
  suite: 'docs', kwargs: as_test)
run_target('update-docs', command: [reference_tool, 'update', elements_page],
  env: test_env, depends: plugin)

# These run last, when the other tests have built most of their kernels. The
# longest starts first.
foreach name, interpreter : {'scripts': system_python, 'pipelines': python, 'links': python}
  test('docs-' + name, python,
    args: [tap, interpreter.full_path(), '-B', files(name + '.py')],
    suite: 'docs', priority: -1, kwargs: as_test)
endforeach
