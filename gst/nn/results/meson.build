nn_sources += files(
  'gstnnboxes.c',
  'gstnnlabels.c',
  'gstnnresults.c',
)

nn_dependencies += json_dep
