programs = {
  'activation': files('activation.c'),
  'combine': files('combine.c'),
  'fusion': files('fusion.c'),
  'pointwise': files('pointwise.c'),
  'tensors': files('tensors.c'),
}
