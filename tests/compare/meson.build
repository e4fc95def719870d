# Debian installs its Python modules for this interpreter only.
system_python = find_program('/usr/bin/python3', 'python3')

foreach name : ['onnx_cases', 'opencv_video']
  test(name, system_python, args: files(name + '.py'),
    suite: 'compare', env: test_env, depends: plugin, timeout: 600)
endforeach
