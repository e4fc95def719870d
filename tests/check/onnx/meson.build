programs = {'nnlayers': files('nnlayers.c', source_root / 'tests/reference/nn.c')}
programs += {'nnblocks': files('nnblocks.c', source_root / 'tests/reference/nn.c')}

foreach name : has_onnx ? ['element', 'graphs', 'operators', 'refusals', 'trained'] : []
  test('onnx_' + name, python,
    args: [tap, system_python.full_path(), '-B', files('onnx_' + name + '.py')],
    suite: ['onnx', 'python'],
    kwargs: as_test)
endforeach
