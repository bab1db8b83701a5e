// The processes that mpirun has started, or this one alone. Only the thread that made it may use it.
#pragma once

#include <memory>
#include <optional>
#include <string>

namespace pl::study {

class Ranks {
public:
    /// Starts MPI if a launcher started this process and the program has not. Every rank must make one.
    /// Throws InputError if there are other ranks and this build has no MPI, or another than the launcher's.
    Ranks();
    Ranks(const Ranks&) = delete;
    Ranks& operator=(const Ranks&) = delete;
    ~Ranks();

    int own() const { return own_; }
    int count() const { return count_; }
    // Among those on this machine.
    int own_here() const { return own_here_; }
    int count_here() const { return count_here_; }

    struct Message {
        int from;
        std::string text;
    };

    /// Every rank must call it, and gets the value of rank 0.
    int broadcast(int value);

    void send(int to, const std::string& text);
    /// It does not wait.
    std::optional<Message> receive();

private:
    struct World;

    std::unique_ptr<World> world_;
    int own_ = 0, count_ = 1, own_here_ = 0, count_here_ = 1;
};

} // namespace pl::study
