/** @file
 * liblmo for C++17: handles that own, failures as exceptions, and lambdas as callbacks.
 *
 * It has no wrapper for each C function. lmo::context::create() takes any constructor, and
 * lmo::handle::call() any other function, so the C reference serves both languages:
 *
 *     lmo::context context;
 *     lmo::kernel kernel = context.create(lmo_kernel_create, LMO_KERNEL_ENERGY, 1.0);
 *     lmo::objective mmd = context.create(lmo_objective_create_mmd, kernel, target);
 *     stepper.call(lmo_stepper_run, mmd, 1000);
 *
 * Handles may be destroyed in any order. The library's objects share and copy their callbacks, so a
 * lambda is kept until its context and all the handles made from that are gone. A lambda should
 * therefore capture handles by reference: one that owned a handle would keep itself alive.
 */
#ifndef LMO_LMO_HPP
#define LMO_LMO_HPP

#include <exception>
#include <lmo/lmo.h>
#include <memory>
#include <stdexcept>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

/** The C++ interface. */
namespace lmo
{

/** A failed call. Its `what()` is the text of lmo_context_message(). */
class error : public std::runtime_error
{
  public:
    /** Copies the message. */
    error(lmo_status status, const char *message) : std::runtime_error(message), status_(status)
    {
    }

    /** The kind of the failure. */
    lmo_status status() const noexcept
    {
        return status_;
    }

  private:
    lmo_status status_;
};

template <class Object> class handle;

/** @cond */
namespace detail
{

struct destroy {
    void operator()(lmo_context *) const noexcept
    { /* its family does */
    }
    void operator()(lmo_particles *object) const noexcept
    {
        lmo_particles_destroy(object);
    }
    void operator()(lmo_kernel *object) const noexcept
    {
        lmo_kernel_destroy(object);
    }
    void operator()(lmo_norm *object) const noexcept
    {
        lmo_norm_destroy(object);
    }
    void operator()(lmo_objective *object) const noexcept
    {
        lmo_objective_destroy(object);
    }
    void operator()(lmo_stepper *object) const noexcept
    {
        lmo_stepper_destroy(object);
    }
    void operator()(lmo_map *object) const noexcept
    {
        lmo_map_destroy(object);
    }
    void operator()(lmo_model *object) const noexcept
    {
        lmo_model_destroy(object);
    }
    void operator()(lmo_task *object) const noexcept
    {
        lmo_task_destroy(object);
    }
};

/* What a context shares with the handles made from it. */
struct family {
    std::unique_ptr<lmo_context, void (*)(lmo_context *)> context{nullptr, lmo_context_destroy};
    std::vector<std::shared_ptr<void>> callbacks;
    std::exception_ptr thrown; /* on its way from a callback, past the C frames, to the caller */
};

template <class Object> Object *unwrap(const handle<Object> &owner) noexcept
{
    return owner.get();
}
template <class Object> Object *unwrap(handle<Object> &owner) noexcept
{
    return owner.get();
}
template <class Other> Other &unwrap(Other &other) noexcept
{
    return other;
}

/* A C++ callable behind the `user` pointer of a C callback. */
template <class Callable> struct callback {
    family &home;
    Callable callable;

    static void *keep(family &home, Callable callable)
    {
        home.callbacks.push_back(std::make_shared<callback>(callback{home, std::move(callable)}));
        return home.callbacks.back().get();
    }

    template <class... Arguments> static int enter(void *user, Arguments... arguments) noexcept
    {
        callback &self = *static_cast<callback *>(user);
        try {
            int code = 0;
            if constexpr (std::is_void_v<decltype(self.callable(arguments...))>)
                self.callable(arguments...);
            else
                code = self.callable(arguments...);
            self.home.thrown = nullptr; /* a plain C call inside may have left one */
            return code;
        } catch (...) {
            self.home.thrown = std::current_exception();
            return 1;
        }
    }
};

} // namespace detail
/** @endcond */

using particles = handle<lmo_particles>; /**< Owns an #lmo_particles. */
using kernel = handle<lmo_kernel>;       /**< Owns an #lmo_kernel. */
using norm = handle<lmo_norm>;           /**< Owns an #lmo_norm. */
using objective = handle<lmo_objective>; /**< Owns an #lmo_objective. */
using stepper = handle<lmo_stepper>;     /**< Owns an #lmo_stepper. */
using map = handle<lmo_map>;             /**< Owns an #lmo_map. */
using task = handle<lmo_task>;           /**< Owns an #lmo_task. */

/** Owns one object of the library. It moves, and does not copy. */
template <class Object> class handle
{
  public:
    /** An empty handle, as one is after a move. */
    handle() noexcept = default;

    /** The object, which stays the handle's; or `nullptr` if it is empty. */
    Object *get() const noexcept
    {
        return object_.get();
    }

    /** Calls a C function with this object first, and with the objects of any handles among
     * `arguments`. A failure throws lmo::error, or else whatever a callback threw. A result that is
     * no status is returned. */
    template <class Result, class... Parameters, class... Arguments>
    auto call(Result (*function)(Parameters...), Arguments &&...arguments) const
    {
        const std::shared_ptr<detail::family> home = family(); /* a callback may destroy *this */
        if constexpr (std::is_same_v<Result, lmo_status>) {
            home->thrown = nullptr;
            const lmo_status status = function(get(), detail::unwrap(arguments)...);
            if (home->thrown)
                std::rethrow_exception(std::exchange(home->thrown, nullptr));
            if (status != LMO_OK)
                throw error(status, lmo_context_message(home->context.get()));
        } else {
            return function(get(), detail::unwrap(arguments)...);
        }
    }

    /** For a stepper: lmo_stepper_set_monitor() with a callable that takes a `const lmo_report *`.
     * It returns nothing, or `true` to end the run. */
    template <class Monitor> void set_monitor(Monitor monitor, int64_t every = 1) const
    {
        using callback = detail::callback<Monitor>;
        call(lmo_stepper_set_monitor, lmo_monitor_fn{callback::enter},
             callback::keep(*family(), std::move(monitor)), every);
    }

  private:
    friend class context;

    handle(std::shared_ptr<detail::family> home, Object *object) noexcept
        : family_(std::move(home)), object_(object)
    {
    }

    const std::shared_ptr<detail::family> &family() const
    {
        if (!family_)
            throw error(LMO_ERROR_ARGUMENT, "the handle is empty");
        return family_;
    }

    std::shared_ptr<detail::family> family_;
    std::unique_ptr<Object, detail::destroy> object_;
};

/** Owns an #lmo_context, and makes the other handles. */
class context : public handle<lmo_context>
{
  public:
    /** lmo_context_create() */
    context()
    {
        family_ = std::make_shared<detail::family>();
        lmo_context *object = nullptr;
        if (const lmo_status status = lmo_context_create(&object))
            throw error(status, lmo_status_name(status));
        family_->context.reset(object);
        object_.reset(object);
    }

    /** Calls a C constructor with this context first, then `arguments` as call() passes them, and
     * returns the handle of its result. */
    template <class... Parameters, class... Arguments>
    [[nodiscard]] auto create(lmo_status (*constructor)(Parameters...),
                              Arguments &&...arguments) const
    {
        using Out = std::tuple_element_t<sizeof...(Parameters) - 1, std::tuple<Parameters...>>;
        using Object = std::remove_pointer_t<std::remove_pointer_t<Out>>;
        Object *object = nullptr;
        call(constructor, arguments..., &object);
        return handle<Object>(family_, object);
    }

    /** lmo_objective_create_callback() with a callable that takes the arguments of an
     * #lmo_gradient_fn after `user`. It returns nothing, or that function's code. */
    template <class Gradient> [[nodiscard]] objective create_objective(Gradient gradient) const
    {
        using callback = detail::callback<Gradient>;
        return create(lmo_objective_create_callback, lmo_gradient_fn{callback::enter},
                      callback::keep(*family(), std::move(gradient)));
    }

    /** lmo_norm_create_callback() with callables that take the `in` and `out` of an #lmo_norm_fn.
     * They return nothing, or that function's code. `primal` may be left out. */
    template <class Steepest, class Primal = std::nullptr_t>
    [[nodiscard]] norm create_norm(Steepest steepest, Primal primal = nullptr) const
    {
        /* The C functions share one `user`, so it points to the pair of theirs. */
        using first = detail::callback<Steepest>;
        using second = detail::callback<Primal>;
        using users = std::pair<void *, void *>;
        const auto both = std::make_shared<users>(first::keep(*family(), std::move(steepest)),
                                                  second::keep(*family(), std::move(primal)));
        family_->callbacks.push_back(both);

        const lmo_norm_fn call_steepest = [](void *user, lmo_view in, lmo_span out) {
            return first::enter(static_cast<users *>(user)->first, in, out);
        };
        lmo_norm_fn call_primal = nullptr;
        if constexpr (!std::is_null_pointer_v<Primal>)
            call_primal = [](void *user, lmo_view in, lmo_span out) {
                return second::enter(static_cast<users *>(user)->second, in, out);
            };
        return create(lmo_norm_create_callback, call_steepest, call_primal, both.get());
    }
};

/** The elements of an #lmo_view (as `const`) or an #lmo_span. It throws lmo::error unless `Real`,
 * which is `float` or `double`, is their type. */
template <class Real, class Array> auto *data(const Array &array)
{
    static_assert(std::is_same_v<Real, float> || std::is_same_v<Real, double>);
    if (array.dtype != (std::is_same_v<Real, float> ? LMO_F32 : LMO_F64))
        throw error(LMO_ERROR_ARGUMENT, "the array has the other precision");
    using Element = std::conditional_t<std::is_same_v<Array, lmo_view>, const Real, Real>;
    return static_cast<Element *>(array.data);
}

} // namespace lmo

#endif
