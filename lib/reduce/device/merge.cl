/* Adds the parts of a launch into a row of `slots` sums for each point. It goes in order, with no
 * atomics, so that a run repeats its bits, and by Kahan's summation, as parts may be thousands. */
#if LAYOUT == MERGING
KERNEL merge_parts(global const real *parts, global real *sums, long stride, long count, long has_peaks)
{
    const long i = get_global_id(0), c = get_group_id(1), slots = get_num_groups(1);
    global const real *peaks = parts + (slots - 1) * stride + i;
    real peak = has_peaks ? -REAL_MAX : 0, sum = 0, lost = 0;
    for (long p = 0; has_peaks && p < count; p++)
        peak = fmax(peak, peaks[p * slots * stride]);
    for (long p = 0; c < slots - 1 && p < count; p++) {
        const real gain = has_peaks ? exp2(peaks[p * slots * stride] - peak) : 1;
        const real term = gain * parts[(p * slots + c) * stride + i] - lost, next = sum + term;
        lost = (next - sum) - term;
        sum = next;
    }
    sums[i * slots + c] = c < slots - 1 ? sum : peak;
}
#endif
