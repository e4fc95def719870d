programs = {'nnlayers': files('nnlayers.c', source_root / 'tests/reference/nn.c')}
