nn_sources += files(
  'gstnnboxes.c',
  'gstnnlabels.c',
  'gstnnreadback.c',
  'gstnnresults.c',
)

nn_dependencies += json_dep
