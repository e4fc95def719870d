# A target lists embed.process(files, preserve_path_from: source_root) among its
# sources, and includes "kernels/name.cl.h" for the string name_cl.
embed = generator(python,
  arguments: [meson.current_source_dir() / 'embed.py', '@INPUT@', '@OUTPUT@'],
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

ops_kernels = files(
  'binary.cl',
  'binary/pair.cl',
  'binary/requantize.cl',
  'binary/roles.cl',
  'binary/subtract.cl',
  'concat.cl',
  'paint.cl',
  'median/batch.cl',
  'median/counts-bytes.cl',
  'median/counts-ranks.cl',
  'median/counts-write.cl',
  'median/counts.cl',
  'median/extreme.cl',
  'median/histograms-bytes.cl',
  'median/histograms-ranks.cl',
  'median/histograms.cl',
  'median/keys.cl',
  'median/network-cpu.cl',
  'median/network-gpu.cl',
  'median/network.cl',
  'median/pass.cl',
  'median/sort.cl',
  'median/temporal.cl',
  'median/tile-keys.cl',
  'median/tile-rows.cl',
  'median/tile.cl',
  'steps/activation.cl',
  'steps/bitwise.cl',
  'steps/clz.cl',
  'steps/floor.cl',
  'steps/threshold.cl',
)
