// The format of a checkpoint: see docs/checkpoints.md.
#pragma once

#include "field/archive.h"
#include "io/migrations.h"

#include <filesystem>
#include <fstream>
#include <map>

namespace pl {

constexpr std::string_view checkpoint_signature = "PLIANTCK";

/// Writes a whole checkpoint, whose entries describe(archive) gives. Whether that worked is in the stream's state.
void write_checkpoint(std::ostream& out, FunctionRef<void(const Archive&)> describe);

/// Gives the entries of any format version by their current names. An entry or a member that is newer than the file
/// keeps the value that it has. Its errors are InputErrors, which do not name the file.
class CheckpointReader final : public Store {
public:
    /// Checks the version and the checksum.
    explicit CheckpointReader(const std::filesystem::path& file, std::span<const Migration> all = all_migrations());

    int version() const { return migrations_.stored_version(); }
    const Migrations& migrations() const { return migrations_; }

    bool reading() const override { return true; }
    void exchange(const std::string& name, const Type& type, std::span<const std::byte> bytes,
                  FunctionRef<std::span<std::byte>(std::size_t)> room) override;

private:
    struct Entry {
        std::string stored_name;
        Type type;
        std::uint64_t count, position;
    };

    int read_version(const std::filesystem::path& file);
    void verify();
    void read_by_member(const std::string& name, const Entry& entry, const Type& type, std::span<std::byte> to);
    void read(std::span<std::byte> to);
    template <class Number>
    Number read_number();
    std::vector<std::byte> read_counted();
    std::uint64_t position() { return static_cast<std::uint64_t>(in_.tellg()); }

    std::ifstream in_;
    std::uint64_t end_ = 0; ///< Where the checksum is.
    Migrations migrations_;
    std::map<std::string, Entry> entries_;
};

} // namespace pl
