common_library = static_library('gstclcommon', 'gstclfile.c',
  dependencies: cl_dep,
  gnu_symbol_visibility: 'hidden',
  pic: true)

common_dep = declare_dependency(link_with: common_library)
