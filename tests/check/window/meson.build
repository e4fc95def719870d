programs = {
  'filters': files('filters.c'),
  'median': files('median.c'),
  'median-large': files('median-large.c'),
  'temporal-median': files('temporal-median.c'),
}
