reference_library = static_library('reference',
  files(
    'channel.c',
    'combine.c',
    'contrast.c',
    'convert-resample.c',
    'convert-tone.c',
    'convert.c',
    'filters.c',
    'frame.c',
    'median.c',
    'pointwise.c',
    'regions.c',
    'remap.c',
    'user.c',
  ),
  # Also in sanitized builds, or the suite would spend its time here.
  override_options: 'optimization=2',
  dependencies: math_dep)

reference_dep = declare_dependency(link_with: reference_library,
  include_directories: include_directories('..'),
  dependencies: math_dep)

tidl_reference_library = static_library('tidlreference',
  files(
    'picture.c',
    'tidl.c',
    'tidldetection.c',
  ),
  # The fuzzer feeds it hostile scales, whose results nothing reads.
  c_args: '-fwrapv',
  override_options: 'optimization=2',
  dependencies: [reference_dep, gst_video_dep])
