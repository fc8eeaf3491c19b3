/* The caller's strided views and spans: checking them, and copying in and out. */
#ifndef LMO_BASE_VIEW_H
#define LMO_BASE_VIEW_H

#include "base/array.h"

/* Checks all that can be known without reading an element. */
lmo_status lmo_check_view(lmo_context *context, lmo_view view, const char *name);
lmo_status lmo_check_span(lmo_context *context, lmo_span span, const char *name);

/* The same, and that the shape and precision are those of `model`, whose data is not read. */
lmo_status lmo_check_view_like(lmo_context *context, lmo_view view, lmo_array model,
                               const char *name);
lmo_status lmo_check_span_like(lmo_context *context, lmo_span span, lmo_array model,
                               const char *name);

/* A checked view's shape and precision, with its data if that is dense and row-major, or else NULL.
 */
lmo_array lmo_view_as_array(lmo_view view);

/* Both sides have one shape and one precision. */
void lmo_gather(lmo_context *context, lmo_array to, lmo_view from);
void lmo_scatter(lmo_context *context, lmo_span to, lmo_array from);

/* The same on the calling thread. */
void lmo_copy_view(lmo_span to, lmo_view from);

/* These check the view, and that it is finite. `borrow` is for reading during the call, and copies
 * only what is not dense. `clone` makes a copy for lmo_free(). */
lmo_status lmo_view_borrow(lmo_scratch *scratch, lmo_view view, const char *name, lmo_array *out);
lmo_status lmo_view_borrow_like(lmo_scratch *scratch, lmo_view view, lmo_array model,
                                const char *name, lmo_array *out);
lmo_status lmo_view_clone(lmo_context *context, lmo_view view, const char *name, lmo_array *out);

#endif
