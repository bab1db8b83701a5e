#include "sim/simulation_state.h"

namespace pl {
namespace {

using Entries = std::map<std::string, std::vector<std::byte>>;

class Saver final : public Store {
public:
    explicit Saver(Entries& entries) : entries_(&entries) {}

    bool reading() const override { return false; }
    void exchange(const std::string& name, const Type& /*type*/, std::span<const std::byte> bytes,
                  FunctionRef<std::span<std::byte>(std::size_t)> /*room*/) override {
        (*entries_)[name].assign(bytes.begin(), bytes.end());
    }

private:
    Entries* entries_;
};

class Restorer final : public Store {
public:
    explicit Restorer(const Entries& entries) : entries_(&entries) {}

    bool reading() const override { return true; }
    void exchange(const std::string& name, const Type& type, std::span<const std::byte> /*bytes*/,
                  FunctionRef<std::span<std::byte>(std::size_t)> room) override {
        const std::vector<std::byte>& bytes = entries_->at(name);
        std::ranges::copy(bytes, room(bytes.size() / type.size()).begin());
    }

private:
    const Entries* entries_;
};

} // namespace

struct SavedState::Data {
    std::weak_ptr<Executor> executor; ///< It tells whose state this is.
    Steering steering;
    Reactions reactions;
    Entries entries{};
};

SavedState Simulation::save() {
    state_->require_sound();
    state_->drop_caches();
    SavedState::Data data{state_->executor, state_->steering, state_->reactions};
    Saver saver(data.entries);
    state_->serialize(Archive(saver));
    SavedState saved;
    saved.data_ = std::make_shared<const SavedState::Data>(std::move(data));
    return saved;
}

void Simulation::restore(const SavedState& saved) {
    if (!saved.data_ || saved.data_->executor.lock() != state_->executor) {
        throw InputError("restore", "the state is not one that this simulation saved; use what its save() gave");
    }
    if (!state_->failure) {
        state_->require_sound();
    }
    auto state = std::make_unique<State>(state_->scene, state_->executor);
    state->steering = saved.data_->steering;
    state->follow_steering();
    Restorer restorer(saved.data_->entries);
    state->serialize(Archive(restorer));
    if (state->system) {
        state->system->stepper().refresh_results();
    }
    state->reactions = saved.data_->reactions;
    state_ = std::move(state);
}

} // namespace pl
