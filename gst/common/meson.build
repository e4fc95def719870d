common_library = static_library('gstclcommon', 'gstclfile.c',
  include_directories: root_include,
  dependencies: dependency('glib-2.0'),
  gnu_symbol_visibility: 'hidden',
  pic: true)

common_dep = declare_dependency(link_with: common_library)
