sources += files(
  'descent.c',
  'encoding.c',
  'model.c',
  'model_file.c',
  'train.c',
)
