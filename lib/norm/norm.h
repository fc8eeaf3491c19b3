/* The inside of a norm, and the interface that each kind of norm fills. */
#ifndef LMO_NORM_NORM_H
#define LMO_NORM_NORM_H

#include "base/array.h"
#include "base/user.h"
#include "simd/quintic.h"

#include <lmo/norm.h>

/* No view has longer rows. */
#define LMO_MAX_DIMENSION ((int64_t)1 << 48)

typedef enum lmo_side {
    LMO_PRIMAL,
    LMO_DUAL
} lmo_side;

/* Fingerprints hold these numbers, so they never change. */
typedef enum lmo_norm_tag {
    LMO_TAG_SPECTRAL = 1,
    LMO_TAG_NUCLEAR = 2,
    LMO_TAG_ROW = 3,
    LMO_TAG_COLUMN = 4,
    LMO_TAG_LP = 5,
    LMO_TAG_BLOCKS = 6,
    LMO_TAG_CALLBACK = 7,
} lmo_norm_tag;

/* lmo_norm_steepest() and lmo_norm_measure(), for a radius of 1. */
typedef struct lmo_norm_class {
    lmo_norm_tag tag;
    lmo_status (*steepest)(const lmo_norm *norm, lmo_array gradients, lmo_array units,
                           double *duals);
    lmo_status (*measure)(const lmo_norm *norm, lmo_side side, lmo_array points, double *lengths);
    /* `steepest` for one batch, on the calling thread. Optional. */
    void (*steepest_of_batch)(const lmo_norm *norm, lmo_array gradients, lmo_array units,
                              double *duals);
} lmo_norm_class;

extern const lmo_norm_class lmo_lp_norm;

/* The blocks of a block norm. They never change, so its copies share them. */
typedef struct lmo_block_list {
    lmo_handle handle;
    int64_t count;
    int64_t depth; /* of nesting */
    lmo_norm_block blocks[];
} lmo_block_list;

/* Each kind leaves the members of the others zero. */
struct lmo_norm {
    lmo_handle handle;
    const lmo_norm_class *class;
    int64_t dimension;      /* of the particles that it measures, or 0 for any */
    double radius, scaling; /* the user's and Scion's; their product acts */
    double p;
    int64_t rows, cols;
    lmo_polar_method method;
    double tolerance;
    lmo_iteration iteration; /* of that method; no steps for the exact one */
    lmo_block_list *list;
    lmo_norm_fn user_steepest, user_primal;
    lmo_user *user;
};

/* A norm of any dimension and radius 1, for a constructor to finish. */
lmo_status lmo_norm_create(lmo_context *context, const lmo_norm_class *class, lmo_norm **out);

/* A copy that later changes to the original do not reach. */
lmo_status lmo_norm_clone(const lmo_norm *norm, lmo_norm **out);

lmo_status lmo_norm_check_dimension(const lmo_norm *norm, int64_t dimension);

/* A hash of all that the user set, but for addresses. Files hold it, so it is the same on every
 * platform and in every release. */
uint64_t lmo_norm_fingerprint(const lmo_norm *norm);

/* For each finite row g, writes ‖g‖* and the unit vector s with ⟨g, s⟩ = ‖g‖*, which is 0 for g =
 * 0. `units` may be `gradients`. A dual norm past the range of a double is infinite, and no error.
 */
lmo_status lmo_norm_steepest(const lmo_norm *norm, lmo_array gradients, lmo_array units,
                             double *duals);

/* Work on short rows goes in batches of at most so many rows and numbers, which stay in cache from
 * one pass to the next. */
enum {
    LMO_BATCH_ROWS = 512,
    LMO_BATCH_NUMBERS = 2048
};

typedef union lmo_batch_room {
    _Alignas(LMO_ALIGNMENT) float narrow[LMO_BATCH_NUMBERS];
    double wide[LMO_BATCH_NUMBERS];
} lmo_batch_room;

static inline int64_t lmo_batch_rows(int64_t cols)
{
    const int64_t rows = LMO_BATCH_NUMBERS / cols;
    return rows >= LMO_BATCH_ROWS ? LMO_BATCH_ROWS : rows >= 16 ? rows / 16 * 16 : rows + !rows;
}

/* Whether lmo_norm_steepest_of_batch() serves rows of this length. It is lmo_norm_steepest() on the
 * calling thread, and cannot fail, so that a task of a parallel loop may call it. */
bool lmo_norm_takes_batches(const lmo_norm *norm, int64_t cols);
void lmo_norm_steepest_of_batch(const lmo_norm *norm, lmo_array gradients, lmo_array units,
                                double *duals);

/* ‖x‖ or ‖x‖* of each finite row. It may be infinite likewise. */
lmo_status lmo_norm_measure(const lmo_norm *norm, lmo_side side, lmo_array points, double *lengths);

/* lmo_norm_steepest() for the ℓp norm. */
void lmo_lp_steepest(lmo_context *context, double p, lmo_array gradients, lmo_array units,
                     double *duals);

/* Takes one more part into a norm that is the largest of its parts', so that its dual is their sum.
 */
static inline double lmo_join_lengths(lmo_side side, double whole, double part)
{
    return side == LMO_DUAL ? whole + part : part > whole ? part : whole;
}

#endif
