nn_sources += files(
  'gstnnconcat.c',
  'gstnnconvolution.c',
  'gstnngather.c',
  'gstnnmap.c',
  'gstnnphase.c',
  'gstnnpool.c',
  'gstnnproduct.c',
  'gstnnprogram.c',
  'gstnnreduce.c',
  'gstnntransfer.c',
  'gstnnvalues.c',
  'gstnnview.c',
  'gstnnwalk.c',
  'gstnnwindow.c',
)

nn_kernels += embed.process(
  files(
    kernel_dir / 'nn/convolution-cpu.cl',
    kernel_dir / 'nn/convolution-gpu.cl',
    kernel_dir / 'nn/functions.cl',
    kernel_dir / 'nn/gather.cl',
    kernel_dir / 'nn/map.cl',
    kernel_dir / 'nn/product.cl',
    kernel_dir / 'nn/reduce.cl',
    kernel_dir / 'nn/shared.cl',
    kernel_dir / 'nn/window.cl',
  ),
  preserve_path_from: source_root)
