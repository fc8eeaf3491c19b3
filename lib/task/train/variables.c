#include "task/train/variables.h"

#include "base/integer.h"
#include "base/sort.h"
#include "base/view.h"

#include <math.h>
#include <string.h>

enum {
    MOST_SAMPLED_ROWS = 16384,
    MOST_REGRESSED_ROWS = 1024,
    MOST_DERIVED = 32,
    BINS = 32, /* or more, for many rows */
    LEAST_BIN_ROWS = 16,
    /* More numbers than this are taken as they are. Their embeddings would be most of the work. */
    MOST_EMBEDDED = 128,
    KNOT_WORDS = sizeof(lmo_knot) / sizeof(double)
};

/* A row of `derived` has a factor for each number, and then these. */
enum {
    PERIOD,
    ORIGIN,
    GAIN,
    DERIVED_WORDS
};

/* A residual with less of its column's variance than the first is too thin for steps to find. Under
 * the second it is rounding. */
#define THIN 0.01
#define ROUNDING 1e-18
#define WILD 10 /* deviations */
/* An indicator acts alone, where neighbouring ramps add up. */
#define LEVEL_SCALE 2.3
#define DAY 86400

static double *derived_row(lmo_array derived, int64_t row)
{
    return (double *)derived.data + row * derived.cols;
}

static double derive(const double *factors, int64_t numbers, lmo_array cells, int64_t row)
{
    double sum = 0;
    for (int64_t col = 0; col < numbers; col++)
        sum += factors[col] != 0 ? factors[col] * lmo_array_get(cells, row, col) : 0;
    const double period = factors[numbers + PERIOD];
    return period > 0 ? sum - period * floor(sum / period) : sum;
}

static inline double variable_at(const lmo_encoding *self, lmo_array cells, int64_t row,
                                 int64_t variable)
{
    return variable < cells.cols ? lmo_array_get(cells, row, variable)
                                 : derive(derived_row(self->derived, variable - cells.cols),
                                          self->schema->numbers, cells, row);
}

/* Keeps the next row of `derived` if it varies, with the units that the sample gives it. */
static void keep_derived(lmo_encoding *self, lmo_array sample)
{
    const int64_t numbers = self->schema->numbers;
    double *own = derived_row(self->derived, self->derived.rows), values[MOST_REGRESSED_ROWS];
    int64_t count = 0;
    for (int64_t row = 0; row < sample.rows && count < MOST_REGRESSED_ROWS; row++)
        count += isfinite(values[count] = derive(own, numbers, sample, row)) != 0;
    const double low = lmo_sort_for_quantile(values, count, 0.05);
    const double high = lmo_sort_for_quantile(values, count, 0.95);
    own[numbers + ORIGIN] = low / 2 + high / 2;
    own[numbers + GAIN] = 3 / (high - low);
    if (isnormal(own[numbers + GAIN]))
        self->derived.rows++;
}

/* A date also gives its place in the day, the week and the year, if it has been round twice. */
static void derive_phases(lmo_encoding *self, lmo_array sample, const lmo_survey *survey)
{
    static const double periods[] = {DAY, 7 * DAY, 365.2425 * DAY};
    for (int64_t col = 0; col < survey->numbers; col++) {
        const bool is_date = lmo_field_at(self->schema, col)->kind == LMO_COLUMN_DATE;
        for (int k = 0; is_date && k < 3 && self->derived.rows < MOST_DERIVED; k++) {
            double *own = derived_row(self->derived, self->derived.rows);
            memset(own, 0, (size_t)self->derived.cols * sizeof *own);
            own[col] = 1;
            own[survey->numbers + PERIOD] = periods[k];
            if (survey->most[col] - survey->least[col] > 1.5 * periods[k])
                keep_derived(self, sample);
        }
    }
}

/* Writes a line of centred standard scores for each number, over rows that are complete and tame.
 * A column that would leave few such rows is all 0. Returns the number of rows. */
static int64_t read_complete_rows(const lmo_encoding *self, lmo_array sample, lmo_array lines)
{
    const lmo_scaling units = lmo_scaling_of(self->input_units);
    bool counts[MOST_EMBEDDED];
    for (int64_t col = 0; col < lines.rows; col++) {
        int64_t tame = 0;
        for (int64_t row = 0; row < sample.rows; row++)
            tame += fabs(lmo_to_task_units(units, col, lmo_array_get(sample, row, col))) < WILD;
        counts[col] = 4 * tame > 3 * sample.rows;
    }
    int64_t count = 0;
    for (int64_t row = 0; row < sample.rows && count < MOST_REGRESSED_ROWS; row++) {
        bool is_tame = true;
        for (int64_t col = 0; col < lines.rows; col++) {
            const double z = lmo_to_task_units(units, col, lmo_array_get(sample, row, col));
            is_tame &= fabs(derived_row(lines, col)[count] = counts[col] ? z : 0) < WILD;
        }
        count += is_tame;
    }
    for (int64_t col = 0; col < lines.rows; col++) {
        double *line = derived_row(lines, col);
        const double mean = lmo_total(lmo_context_of(self->schema), line, count) / (double)count;
        for (int64_t row = 0; row < count; row++)
            line[row] -= mean;
    }
    return count;
}

/* A number that those before it nearly determine also gives its residual, as an end gives the time
 * since its start. It is Gram-Schmidt, on lines that end with their factors on the columns. */
static lmo_status derive_residuals(lmo_encoding *self, lmo_array sample)
{
    LMO_SCRATCH(scratch, lmo_context_of(self->schema));
    const int64_t numbers = self->schema->numbers, length = MOST_REGRESSED_ROWS + numbers;
    const lmo_array lines = {lmo_scratch_take_zeros(&scratch, numbers * length, sizeof(double)),
                             numbers, length, LMO_F64};
    LMO_TRY(scratch.status);
    const int64_t count = read_complete_rows(self, sample, lines);
    double squares[MOST_EMBEDDED];
    for (int64_t col = 0; col < numbers && 2 * col < count && self->derived.rows < MOST_DERIVED;
         col++) {
        double *line = derived_row(lines, col), *factors = line + MOST_REGRESSED_ROWS;
        const double whole = lmo_dot(scratch.context, line, line, count);
        factors[col] = 1;
        for (int64_t other = 0; other < col; other++) {
            const double *basis = derived_row(lines, other);
            const double slope = squares[other] > 0
                                     ? lmo_dot(scratch.context, line, basis, count) / squares[other]
                                     : 0;
            for (int64_t k = 0; k < length; k++)
                line[k] -= slope * basis[k];
        }
        const double left = lmo_dot(scratch.context, line, line, count);
        squares[col] = left > ROUNDING * whole ? left : 0;
        if (squares[col] == 0 || left > THIN * whole)
            continue;
        /* A column that adds little is left out, so that its missing cells do not spread. */
        double *own = derived_row(self->derived, self->derived.rows);
        for (int64_t k = 0; k < numbers; k++)
            own[k] = fabs(factors[k]) > 0.2 * sqrt(left / (double)count)
                         ? factors[k] * lmo_scaling_of(self->input_units).gain[k]
                         : 0;
        own[numbers + PERIOD] = 0;
        keep_derived(self, sample);
    }
    return LMO_OK;
}

/* For a value among `count` rising knots: the number of the last that is not above it, plus the
 * share of the way to the next. A missing value is at the row after them. */
static inline double position_of(const lmo_knot *knots, int64_t count, double value)
{
    if (isnan(value) || count == 1)
        return isnan(value) ? (double)count : 0;
    int64_t low = 0;
    for (int64_t left = count - 1; left > 1; left -= left / 2)
        low += knots[low + left / 2].value <= value ? left / 2 : 0;
    const double share = (value - knots[low].value) / (knots[low + 1].value - knots[low].value);
    return (double)low + (share > 1 ? 1 : share > 0 ? share : 0);
}

static int64_t run_length(const lmo_keyed *sorted, int64_t first, int64_t count)
{
    int64_t end = first;
    while (end < count && sorted[end].key == sorted[first].key)
        end++;
    return end - first;
}

/* Up to `bins` + 5 quantiles, which leave out the commonest value as they share the rows. If that
 * fills most of the column, its neighbours are knots too. Returns their number. */
static int64_t place_knots(const lmo_keyed *sorted, int64_t count, int64_t bins, lmo_knot *knots)
{
    int64_t commonest = 0, found = 0;
    for (int64_t i = 0, run; i < count; i += run)
        commonest = lmo_max(commonest, run = run_length(sorted, i, count));
    const int64_t between = lmo_max(lmo_divide_up(count - commonest, bins), LEAST_BIN_ROWS);
    for (int64_t i = 0, passed = 0, before = 0, run = run_length(sorted, 0, count); i < count;) {
        const int64_t next = run_length(sorted, i + run, count);
        passed += run;
        if (i == 0 || next == 0 || passed >= between || 2 * lmo_max(before, next) > count) {
            knots[found++].value = sorted[i].key;
            passed = 0;
        }
        i += before = run;
        run = next;
    }
    return found;
}

/* Writes a variable's knots, and returns their number. It needs none if its score tells all. */
static int64_t choose_knots(const lmo_encoding *self, lmo_array sample, int64_t variable,
                            int64_t bins, lmo_keyed *values, lmo_knot *knots)
{
    const lmo_field *field = variable < sample.cols ? lmo_field_at(self->schema, variable) : NULL;
    const bool has_ramps = !field || field->kind != LMO_COLUMN_CATEGORY;
    const bool has_missing = field && field->has_missing;
    if (has_ramps && bins == 0 && !has_missing)
        return 0;
    int64_t present = 0, count = 0;
    for (int64_t row = 0; row < sample.rows; row++)
        present += isfinite(values[present].key = variable_at(self, sample, row, variable)) != 0;
    if (has_ramps) {
        lmo_sort_keyed(values, values + present, present);
        knots[0].value = 0;
        count = lmo_max(place_knots(values, present, lmo_max(bins, 1), knots), 1);
        if (count <= 2 && !has_missing)
            return 0;
    }
    for (; !has_ramps && count <= field->level_count; count++)
        knots[count].value = (double)count;
    knots[count].value = 0;
    for (int64_t k = 0; k <= count; k++)
        knots[k] = (lmo_knot){(double)variable, knots[k].value, 0, 0};
    for (int64_t i = 0; i < present; i++) {
        const double position = position_of(knots, count, values[i].key);
        const int64_t k = (int64_t)position;
        knots[k].mean += (1 - (position - (double)k)) / (double)present;
        knots[k + 1].mean += (position - (double)k) / (double)present;
    }
    for (int64_t k = count - 1; has_ramps && k > 0; k--)
        knots[k - 1].mean = k > 1 ? knots[k - 1].mean + knots[k].mean : 1;
    /* As for the scores, a rare indicator is scaled halfway to a deviation of 1. */
    for (int64_t k = 0; k <= count; k++) {
        const double share = k < count ? knots[k].mean : 1 - (double)present / (double)sample.rows;
        knots[k].scale =
            (has_ramps && k < count ? 1 : LEVEL_SCALE) / sqrt(sqrt(4 * share * (1 - share) + 0.01));
    }
    return count + 1;
}

lmo_status lmo_choose_variables(const lmo_data *data, const lmo_row_table *table,
                                lmo_encoding *encoding)
{
    LMO_SCRATCH(scratch, lmo_context_of(data));
    const int64_t numbers = data->schema->numbers;
    const bool embeds = numbers <= MOST_EMBEDDED;
    lmo_measure sample;
    LMO_TRY(lmo_sample_evenly(&scratch, data, table,
                              embeds ? MOST_SAMPLED_ROWS : MOST_REGRESSED_ROWS, &sample));
    LMO_TRY(lmo_array_allocate(scratch.context, MOST_DERIVED, numbers + DERIVED_WORDS, LMO_F64,
                               &encoding->derived));
    encoding->derived.rows = 0;
    derive_phases(encoding, sample.positions, data->surveys);
    LMO_TRY(embeds ? derive_residuals(encoding, sample.positions) : LMO_OK);

    const int64_t bins = embeds ? (int64_t)fmax(BINS, 3.6 * pow(table->effective, 0.25)) : 0;
    const int64_t variables = data->schema->used + encoding->derived.rows;
    lmo_keyed *values = lmo_scratch_take_zeros(&scratch, 2 * sample.positions.rows, sizeof *values);
    LMO_TRY(scratch.status);
    lmo_array *knots = &encoding->knots;
    LMO_TRY(lmo_array_allocate(scratch.context, variables * (bins + 8) + lmo_data_width(data),
                               KNOT_WORDS, LMO_F64, knots));
    knots->rows = 0;
    for (int64_t variable = 0; variable < variables; variable++)
        knots->rows += choose_knots(encoding, sample.positions, variable, bins, values,
                                    (lmo_knot *)knots->data + knots->rows);
    return LMO_OK;
}

static bool find_lookups(const lmo_encoding *encoding, lmo_perceptron *self)
{
    const lmo_schema *schema = encoding->schema;
    for (int64_t first = 0, end = 0; first < encoding->knots.rows; first = end) {
        const double variable = self->knots[first].variable;
        while (end < encoding->knots.rows && self->knots[end].variable == variable)
            end++;
        if (end - first < 2 || variable < 0 ||
            variable >= (double)(schema->used + encoding->derived.rows))
            return false;
        self->lookups[self->lookup_count++] =
            (lmo_lookup){first, end - first,
                         variable < (double)schema->numbers || variable >= (double)schema->used};
    }
    return true;
}

static bool has_columns(lmo_array array, int64_t cols)
{
    return array.rows == 0 || (array.cols == cols && array.dtype == LMO_F64);
}

lmo_status lmo_perceptron_create(const lmo_encoding *encoding, lmo_activation activation,
                                 int64_t width, lmo_perceptron *out)
{
    lmo_context *context = lmo_context_of(encoding->schema);
    const int64_t numbers = encoding->schema->numbers;
    *out = (lmo_perceptron){
        activation,
        numbers + encoding->derived.rows,
        .width = width,
        .outputs = lmo_encoding_outputs(encoding),
        .lookups = lmo_allocate(context, 1 + encoding->knots.rows / 2, sizeof *out->lookups),
        .knots = encoding->knots.data,
    };
    if (!out->lookups)
        return LMO_ERROR_MEMORY;
    if (!has_columns(encoding->derived, numbers + DERIVED_WORDS) ||
        !has_columns(encoding->knots, KNOT_WORDS) || !find_lookups(encoding, out) ||
        out->scores + out->lookup_count == 0)
        return LMO_FAIL(context, LMO_ERROR_FORMAT, "the model is damaged: its knots do not fit");
    out->features = out->scores + LMO_EMBEDDING * out->lookup_count;
    out->gains = LMO_EMBEDDING * encoding->knots.rows;
    out->linear = out->gains + out->features;
    out->head = out->linear + out->features * out->outputs;
    out->biases = out->head + width * out->outputs;
    out->first = out->biases + 2 * width + out->outputs;
    out->second = out->first + out->features * width;
    out->size = out->second + width * width;
    return LMO_OK;
}

static inline double score_of(double value, double origin, double gain)
{
    const double z = (value - origin) * gain;
    return isnan(z) ? 0 : lmo_compress_tail(z);
}

void lmo_encode_variables(const lmo_encoding *encoding, const lmo_perceptron *network,
                          lmo_array cells, lmo_array out)
{
    const lmo_scaling units = lmo_scaling_of(encoding->input_units);
    const int64_t numbers = encoding->schema->numbers;
    for (int64_t row = 0; row < cells.rows; row++) {
        for (int64_t col = 0; col < numbers; col++)
            lmo_array_set(
                out, row, col,
                score_of(lmo_array_get(cells, row, col), units.origin[col], units.gain[col]));
        for (int64_t k = 0; k < encoding->derived.rows; k++) {
            const double *own = derived_row(encoding->derived, k);
            lmo_array_set(out, row, numbers + k,
                          score_of(derive(own, numbers, cells, row), own[numbers + ORIGIN],
                                   own[numbers + GAIN]));
        }
    }
    for (int64_t k = 0; k < network->lookup_count; k++) {
        const lmo_lookup own = network->lookups[k];
        const lmo_knot *knots = network->knots + own.first;
        for (int64_t row = 0; row < cells.rows; row++) {
            const double value = variable_at(encoding, cells, row, (int64_t)knots->variable);
            /* A category's cell is its knot's number already. */
            const bool is_level = !own.has_ramps && value < (double)own.count;
            lmo_array_set(out, row, network->scores + k,
                          is_level ? value : position_of(knots, own.count - 1, value));
        }
    }
}
