programs = {
  'filters': files('filters.c'),
  'median': files('median.c'),
  'median-large': files('median-large.c'),
  'median-wide': files('median-wide.c'),
  'temporal-median': files('temporal-median.c'),
}
