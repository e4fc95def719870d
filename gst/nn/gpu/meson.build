nn_sources += files(
  'gstnnchannels.c',
  'gstnnjoin.c',
  'gstnnjoint.c',
  'gstnnmeans.c',
  'gstnnnarrow.c',
  'gstnntiles.c',
  'gstnntiling.c',
  'gstnnvariant.c',
)

nn_kernels += embed.process(
  files(
    kernel_dir / 'nn/gpu/channels.cl',
    kernel_dir / 'nn/gpu/means.cl',
    kernel_dir / 'nn/gpu/shared.cl',
    kernel_dir / 'nn/gpu/tiles.cl',
  ),
  preserve_path_from: source_root)
