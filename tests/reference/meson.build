reference_library = static_library('reference',
  files(
    'combine.c',
    'convert.c',
    'frame.c',
    'median.c',
    'pointwise.c',
    'user.c',
  ),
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
  dependencies: [reference_dep, gst_video_dep])
