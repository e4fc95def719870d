check_tests = [
  'pointwise',
]

foreach name : check_tests
  test(name,
    executable('test-' + name, name + '.c', dependencies: [support_dep, ops_dep]),
    env: test_env,
    depends: plugin,
    timeout: 1200)
endforeach
