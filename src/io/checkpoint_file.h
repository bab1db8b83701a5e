// The format of a checkpoint: see docs/checkpoints.md.
#pragma once

#include "field/archive.h"

#include <filesystem>
#include <fstream>
#include <map>

namespace pl {

constexpr std::uint32_t checkpoint_version = 1;

/// Writes a whole checkpoint, whose entries describe(archive) gives. Whether that worked is in the stream's state.
void write_checkpoint(std::ostream& out, FunctionRef<void(const Archive&)> describe);

/// Its errors are InputErrors, which do not name the file.
class CheckpointReader final : public Store {
public:
    /// Checks the version and the checksum.
    explicit CheckpointReader(const std::filesystem::path& file);

    bool reading() const override { return true; }
    void exchange(const std::string& name, const Type& type, std::span<const std::byte> bytes,
                  FunctionRef<std::span<std::byte>(std::size_t)> room) override;

private:
    struct Entry {
        Type type;
        std::uint64_t count, position;
    };

    void verify();
    void read(std::span<std::byte> to);
    template <class Number>
    Number read_number();
    std::vector<std::byte> read_counted();
    std::uint64_t position() { return static_cast<std::uint64_t>(in_.tellg()); }

    std::ifstream in_;
    std::uint64_t end_ = 0; ///< Where the checksum is.
    std::map<std::string, Entry> entries_;
};

} // namespace pl
