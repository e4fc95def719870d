# A target lists embed.process(files, preserve_path_from: source_root) among its
# sources, and includes "kernels/name.cl.h" for the string name_cl.
embed = generator(python,
  arguments: ['-B', meson.current_source_dir() / 'embed.py',
    '@INPUT@', '@OUTPUT@', '@DEPFILE@'],
  depfile: '@PLAINNAME@.d',
  output: '@PLAINNAME@.h')

library_kernels = files(
  'common.cl',
  'lookup.cl',
  'pointwise.cl',
  'sample.cl',
  'step-run.cl',
  'step.cl',
  'walk.cl',
)

kernel_dir = meson.current_source_dir()
