common_library = static_library('gstclcommon',
  files(
    'gstclchoice.c',
    'gstclfile.c',
  ),
  include_directories: root_include,
  dependencies: dependency('gstreamer-tag-1.0', version: gst_version),
  gnu_symbol_visibility: 'hidden',
  pic: true)

common_dep = declare_dependency(link_with: common_library)
