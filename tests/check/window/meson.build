programs = {
  'median': files('median.c'),
  'median-large': files('median-large.c'),
  'temporal-median': files('temporal-median.c'),
}
