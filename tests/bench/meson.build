executable('bench-pipeline', 'pipeline.c', 'source.c',
  dependencies: [cl_dep, gst_base_dep])
executable('bench-copy', 'copy.c', dependencies: cl_dep)
executable('bench-peak', 'peak.c', dependencies: cl_dep)

subdir('tidl')
