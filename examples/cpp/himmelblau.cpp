/* liblmo from C++: a grid of particles finds all four minima of Himmelblau's function,
 * V(x, y) = (x² + y − 11)² + (x + y² − 7)². Lambdas give the gradient and watch the run. */
#include <cmath>
#include <cstdio>
#include <lmo/lmo.hpp>
#include <map>
#include <vector>

namespace
{

constexpr int64_t side = 10, count = side * side, steps = 1000;

std::vector<double> grid()
{
    std::vector<double> points;
    for (int i = 0; i < side; i++)
        for (int j = 0; j < side; j++)
            points.insert(points.end(), {i - 4.5, j - 4.5});
    return points;
}

void descend(std::vector<double> &points)
{
    const lmo::context context;
    const auto potential = context.create_objective(
        [](const lmo_call *, lmo_view, lmo_view, lmo_view at, lmo_span gradient, double *) {
            const double *z = lmo::data<double>(at);
            double *g = lmo::data<double>(gradient);
            for (int64_t i = 0; i < at.rows; i++) {
                const double x = z[2 * i], y = z[2 * i + 1];
                const double u = x * x + y - 11, v = x + y * y - 7;
                g[2 * i] = 4 * x * u + 2 * v;
                g[2 * i + 1] = 2 * u + 4 * y * v;
            }
        });

    /* Normalized steps (τ = 0) have the length that we give them, however steep V is. */
    const auto particles =
        context.create(lmo_particles_wrap, lmo_span_f64(points.data(), count, 2));
    const auto norm = context.create(lmo_norm_create_lp, 2.0);
    const auto stepper = context.create(lmo_stepper_create, particles, norm, 0, 0.1);
    stepper.call(lmo_stepper_set_schedule, LMO_SETTING_STEP_SIZE, LMO_SCHEDULE_GEOMETRIC, 1e-6,
                 steps);
    stepper.set_monitor(
        [](const lmo_report *report) {
            std::printf("step %3d: mean gradient %.1e\n", static_cast<int>(lmo_report_step(report)),
                        lmo_report_stationarity(report));
        },
        200);
    stepper.call(lmo_stepper_run, potential, steps);
}

} // namespace

int main()
{
    try {
        std::vector<double> points = grid();
        descend(points);

        const auto rounded = [](double x) { return std::round(1000 * x) / 1000; };
        std::map<std::pair<double, double>, int> minima;
        for (size_t i = 0; i < points.size(); i += 2)
            minima[{rounded(points[i]), rounded(points[i + 1])}]++;
        for (const auto &[point, arrivals] : minima)
            std::printf("%d particles at (%.3f, %.3f)\n", arrivals, point.first, point.second);
    } catch (const std::exception &error) {
        std::fprintf(stderr, "himmelblau: %s\n", error.what());
        return 1;
    }
}
