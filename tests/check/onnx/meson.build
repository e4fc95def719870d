programs = {'nnlayers': files('nnlayers.c', source_root / 'tests/reference/nn.c')}
programs += {'nnblocks': files('nnblocks.c', source_root / 'tests/reference/nn.c')}

# These build their models with the onnx package, which Debian installs for its
# own interpreter only.
has_modules = run_command(python, '-c', 'import gi, onnx', check: false).returncode() == 0
onnx_python = has_modules ? python : find_program('/usr/bin/python3', 'python3')
onnx_python = onnx_python.full_path()
foreach name : has_onnx ? ['element', 'graphs', 'operators', 'refusals', 'trained'] : []
  test('onnx_' + name, python,
    args: [tap, onnx_python, '-B', files('onnx_' + name + '.py')],
    suite: ['onnx', 'python'],
    kwargs: as_test)
endforeach
