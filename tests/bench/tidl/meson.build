executable('bench-tidl-element', 'element.c', dependencies: [cl_dep, gst_check_dep])
executable('bench-tidl-layers', 'layers.c', dependencies: nn_dep)
