sources += files(
  'descent.c',
  'encoding.c',
  'model.c',
  'model_file.c',
  'rows.c',
  'train.c',
)
