#pragma once

namespace pl {

template <class Signature>
class FunctionRef;

/// Calls a function object that outlives it. It passes loops to the thread pool without allocating, and keeps the
/// pool's headers away from nvcc.
template <class Result, class... Args>
class FunctionRef<Result(Args...)> {
public:
    template <class F>
    FunctionRef(const F& function)
        : object_(&function),
          call_([](const void* object, Args... args) -> Result { return (*static_cast<const F*>(object))(args...); }) {}

    Result operator()(Args... args) const { return call_(object_, args...); }

private:
    const void* object_;
    Result (*call_)(const void*, Args...);
};

} // namespace pl
