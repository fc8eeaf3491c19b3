/* The points of a picture: a sample of each cloud, laid out in the plane. */
#ifndef FLOW_SCENE_H
#define FLOW_SCENE_H

#include "plot.h"

enum {
    LAYER_TARGET,
    LAYER_RESULT,
    LAYER_START, /* row for row with the result, or empty */
    LAYER_COUNT
};

typedef struct layer {
    int64_t count;
    double (*places)[2];
    double *weights;   /* they sum to 1 */
    lmo_table *handle; /* of the places */
} layer;

/* Two columns are shown as they are, more by the target's principal components, and one against
 * the share of the weight at or below each point. */
typedef struct scene {
    layer layers[LAYER_COUNT];
    int64_t dimension;
    const char *names[2]; /* of the first columns */
} scene;

/* `shown` starts zeroed, and needs freeing after a failure too. */
bool scene_create(lmo_context *context, const picture *run, scene *shown);
void scene_free(scene *shown);

#endif
