"""
Transfer colours
================

A photograph is a cloud of pixels in three dimensions. A match moves them, by a smooth map, until
they are distributed as another photograph's are. Each colour gets the other's share of the
pixels, so a plain sky may have to be parted between two colours.

The photographs come with scikit-learn. They are by the Flickr users
`danielbuechele <https://www.flickr.com/photos/danielbuechele/>`_ and
`vultilion <https://www.flickr.com/photos/vultilion/>`_, under
`CC BY 2.0 <https://creativecommons.org/licenses/by/2.0/>`_. The lower two have changed colours.
"""

import liblmo
import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_sample_image

palace, flower = load_sample_image("china.jpg"), load_sample_image("flower.jpg")

_, panels = plt.subplots(2, 2, figsize=(8, 5.4), layout="constrained")
for photo, model, (upper, lower) in zip((palace, flower), (flower, palace), panels.T, strict=True):
    found = liblmo.match(photo.reshape(-1, 3), model.reshape(-1, 3))
    print(found.verdict)
    upper.imshow(photo)
    lower.imshow(found.points.reshape(photo.shape).astype(np.uint8))
    upper.set_axis_off()
    lower.set_axis_off()
plt.show()
