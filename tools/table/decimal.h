/* Finding whether a table's commas and points mark decimals or thousands. */
#ifndef FLOW_DECIMAL_H
#define FLOW_DECIMAL_H

#include "layout.h"
#include "number.h"

/* `hint`, '.' or ',' unless it is 0, decides where the cells do not. Fails where nothing does. */
bool find_spelling(const sheet *cells, const layout *where, char hint, spelling *found);

#endif
